#version 450
// Every way out of a construct: break, continue and return from nested selections, switches and loops.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int data[]; };

int collatz(int n) {
  int steps = 0;
  while (true) {
    if (n <= 1) break;
    if (steps > 40) { if (n % 3 == 0) return -steps; else if (n % 5 == 0) break; }
    steps++;
    if ((n & 1) == 0) { n /= 2; continue; }
    n = 3 * n + 1;
  }
  return steps;
}

void swap(inout int a, inout int b) { int t = a; a = b; b = t; }

void main() {
  uint id = gl_GlobalInvocationID.x;
  int x = data[id], sum = 0, a = 0, b = 1;
  for (uint i = 0; i < 9 && sum < 4000; i++) {
    switch ((x + int(i)) % 6) {
      case 0: sum += 1;
      case 1: sum += 10; break;
      case 2: if (i > 3) continue; sum += 100; break;
      case 4: if (x > 20) { if (i == 5) break; sum += 1000; } sum += 7; break;
      default: for (int j = 0; j < x; j++) { if (j == 2) continue; if (j > 4) break; sum += j; }
    }
    a += b;
    swap(a, b);
  }
  int k = 0;
  do { k += 3; } while (k < x && (k * k) % 7 != 1);
  data[id] = sum * 3 + collatz(x) * 10000 + a * 1000000 + k;
}
