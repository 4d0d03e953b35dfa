// DXC 1.9.0 computes the sum by a formula in 33 bits, and then refuses its own output.
RWByteAddressBuffer words : register(u0);

[numthreads(1, 1, 1)]
void main() {
    int count = int(words.Load(0));
    uint sum = 0u;
    for (uint i = 0u; int(i) < count; i++) {
        sum += i;
    }
    words.Store(0, sum);
}
