// Has inlining, templates, a lambda, local functions, and one large function that the linker drops.
volatile int sink;

#define INLINE inline __attribute__((always_inline))
#define KEEP __attribute__((noinline))
#define TIMES8(x) x x x x x x x x

extern "C" KEEP void launch(int n) { sink = n; }

#ifndef PLAIN
void dropped() { TIMES8(TIMES8(TIMES8(TIMES8(sink = 1;)))) }
#endif

namespace model {
template <int N> struct Layer {
  INLINE void inner(int n) {
    launch(n + N);
    sink = 2;
  }
  KEEP void forward(int n);
};

template <int N> void Layer<N>::forward(int n) {
  for (int i = 0; i < n; i++)
    inner(i);
}

INLINE void middle(int n) {
  Layer<3>().inner(n);
  if (__builtin_expect(n == 77, 0))
    __builtin_trap();
}
} // namespace model

static KEEP void local(int n) {
  model::middle(n);
  auto step = [n](int i) KEEP { model::middle(n * i); };
  step(sink);
}

int main(int argc, char **) {
  model::Layer<1>().forward(argc);
  model::Layer<2>().forward(argc);
  local(argc);
}
