package symbol

import (
	"testing"

	"github.com/mattn/go-runewidth"
)

const pyTorch = "void at::native::(anonymous namespace)::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, " +
	"std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul>)"

func TestShorten(t *testing.T) {
	for _, test := range []struct {
		name  string
		width int
		want  string
	}{
		{"scale(float*, int)", 40, "scale(float*, int)"},
		{"scale(float*, int)", 10, "scale"},
		{pyTorch, 110, "at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >"},
		{pyTorch, 80, "vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, array<char*, 3ul> >"},
		{pyTorch, 66, "vectorized_elementwise_kernel<4, CUDAFunctor_add<…>, array<…> >"},
		{pyTorch, 50, "vectorized_elementwise_kernel<4, CUDAFunctor_add…>"},
		{pyTorch, 34, "vectorized_elementwise_kernel<…>"},
		{"Cijk_Ailk_Bljk_SB_MT64x64x16_SN_1LDSB0", 20, "Cijk_Ailk_Bljk_SB_M…"},
	} {
		if got := Shorten(test.name, test.width); got != test.want {
			t.Errorf("in %d columns: got %q, want %q", test.width, got, test.want)
		}
	}
}

func TestKernel(t *testing.T) {
	for symbol, want := range map[string]string{
		"__omp_offloading_fe00_1a2b__Z5solvePdi_l42": "omp target in solve:42",
		"__omp_offloading_fe00_1a2b_main_l7_1":       "omp target in main:7_1",
		"_Z5solvePdi":                                "solve(double*, int)",
	} {
		if got := Kernel(symbol); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBase(t *testing.T) {
	for name, want := range map[string]string{pyTorch: "vectorized_elementwise_kernel", "scale(float*, int)": "scale", "plain.kd": "plain.kd", "()": "()"} {
		if got := Base(name); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzShorten(f *testing.F) {
	f.Add(pyTorch, uint8(40))
	f.Add("_ZN6solver5tiledIdLi128EEEvPT_", uint8(12))
	f.Fuzz(func(t *testing.T, name string, room uint8) {
		width := int(room) + 8
		if short := Shorten(Kernel(name), width); runewidth.StringWidth(short) > width {
			t.Errorf("%q is wider than %d", short, width)
		}
	})
}
