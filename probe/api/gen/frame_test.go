package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const awkwardTypes = `#include <stdio.h>
#include <string.h>
typedef void *pointer;
typedef struct { unsigned x, y, z; } three;
typedef struct { long a, b; } pair;
typedef struct { long a[3]; } large;
typedef struct { char a[20]; } odd;
typedef struct { float a; int b; } mixed;
typedef struct { double a, b; } doubles;
typedef union { float a; long b; } either;
`

// The spy saves the frame that it is called with, and returns rdi as a function with a large result must.
const spy = `unsigned long frame[32];
__asm__(".pushsection .text; spy: lea frame(%rip), %rax;"
	"mov %rdi, (%rax); mov %rsi, 8(%rax); mov %rdx, 16(%rax); mov %rcx, 24(%rax); mov %r8, 32(%rax); mov %r9, 40(%rax);"
	"movq %xmm0, 48(%rax); movq %xmm1, 56(%rax);"
	"lea 8(%rsp), %rsi; lea 64(%rax), %rdi; mov $24, %ecx; rep movsq; mov (%rax), %rax; ret; .popsection");
`

// Each is a result, then parameters.
var awkward = []string{
	"int pointer three three pointer long pointer",
	"int int int int int int three int int",
	"int int int int int int pair pair char",
	"large int int int int int int",
	"pair int pair",
	"int large int odd short large pointer",
	"void float int double long",
	"void mixed either doubles char",
}

func TestWordsAreWhereACompilerPutsThem(t *testing.T) {
	declarations, calls := awkwardTypes, ""
	for i, signature := range awkward {
		types := strings.Fields(signature)
		declarations += fmt.Sprintf("%s f%d(%s) __asm__(\"spy\");\n", types[0], i, strings.Join(types[1:], ", "))
	}
	r, err := readRelease(declarations, nil, matching(`^f\d+$`))
	if err != nil || len(r.refused) > 0 {
		t.Fatal(err, r)
	}
	for i := range awkward {
		f := r.functions["f"+strconv.Itoa(i)]
		var variables, arguments, checks []string
		for j, p := range f.parameters {
			variables = append(variables, fmt.Sprintf("%[1]s %[2]s; memset(&%[2]s, %[3]d, sizeof %[2]s);", p.spelling, p.name, 1+i*10+j))
			arguments = append(arguments, p.name)
			checks = append(checks, fmt.Sprintf(`if (memcmp(frame + %[1]d, &%[2]s, sizeof %[2]s) || %[1]d * 8 + sizeof %[2]s > (8 + %[3]d) * 8) puts("%[4]s: %[2]s");`,
				p.word, p.name, f.stackWords, awkward[i]))
		}
		calls += fmt.Sprintf("{ %s f%d(%s); %s }\n", strings.Join(variables, " "), i, strings.Join(arguments, ", "), strings.Join(checks, " "))
	}
	program := filepath.Join(t.TempDir(), "calls")
	if err := os.WriteFile(program+".c", []byte(declarations+spy+"int main(void) {\n"+calls+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("cc", "-o", program, program+".c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if output, err := exec.Command(program).CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("misplaced (%v):\n%s", err, output)
	}
}

func TestWhatTheFrameCannotHoldIsRefused(t *testing.T) {
	r, err := readRelease(`struct huge { long a[25]; }; struct fits { long a[24]; }; struct split { long a; double b; }; struct unknown;
void f_fits(struct fits, float, float);
void f_variadic(int, ...);
void f_floats(float, float, float);
void f_huge(struct huge);
void f_split(struct split);
void f_unknown(struct unknown);
void f_extended(long double);
long double f_returns_extended(void);
`, nil, matching(`^f_`))
	if err != nil {
		t.Fatal(err)
	}
	if len(r.functions) != 1 || r.functions["f_fits"] == nil || len(r.refused) != 7 {
		t.Errorf("took %v and refused %v", r.functions, r.refused)
	}
}
