// kokkos CODE_OBJECT. The packaged Kokkos has only its serial back end, so each loop launches a HIP kernel itself.
#include <hip/hip_runtime_api.h>

#include <Kokkos_Core.hpp>

#include "check.h"

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    hipModule_t module;
    hipFunction_t kernel;
    OK(hipInit(0));
    OK(hipModuleLoad(&module, argv[1]));
    OK(hipModuleGetFunction(&kernel, module, "alpha"));
    auto launch = [=] { OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr)); };

    Kokkos::ScopeGuard kokkos;
    Kokkos::View<double *> from("from", 100), to("to", 100);
    Kokkos::Profiling::pushRegion("solve");
    uint32_t section;
    Kokkos::Profiling::createProfileSection("sweep", &section);
    for (int i = 0; i < 3; i++) {
        Kokkos::Profiling::startSection(section);
        Kokkos::parallel_for("axpy", 1, [=](int) { launch(); });
        Kokkos::Profiling::stopSection(section);
    }
    Kokkos::Profiling::destroyProfileSection(section);
    double sum;
    Kokkos::parallel_reduce("dot", 1, [=](int, double &) { launch(); }, sum);
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::markEvent("converged");
    Kokkos::deep_copy(to, from);
    launch();
    OK(hipDeviceSynchronize());
}
