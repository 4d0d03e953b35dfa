// FXC can't tell that all threads store the same value.
RWByteAddressBuffer words : register(u0);

[numthreads(64, 1, 1)]
void main() {
    words.Store(0, words.Load(4));
}
