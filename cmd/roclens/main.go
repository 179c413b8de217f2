// Roclens is a GPU profiler for AMD ROCm.
package main

import "github.com/roclens/roclens/internal/cli"

func main() { cli.Main().Exit() }
