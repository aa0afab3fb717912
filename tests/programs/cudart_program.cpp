// Captures a stream through the real CUDA runtime, and launches the graph five times. On the stand-in driver the
// runtime gives up after making its look-ups.

#include <cuda_runtime_api.h>

#include <cstdio>

int main()
{
    void* memory = nullptr;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    const auto ok = [](cudaError_t status) { return status == cudaSuccess; };
    bool fine = ok(cudaMalloc(&memory, 1024)) && ok(cudaStreamCreate(&stream)) &&
                ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)) &&
                ok(cudaMemsetAsync(memory, 1, 1024, stream)) && ok(cudaStreamEndCapture(stream, &graph)) &&
                ok(cudaGraphInstantiate(&exec, graph, 0));
    for (int launch = 0; launch < 5; ++launch)
        fine = fine && ok(cudaGraphLaunch(exec, stream));
    fine = fine && ok(cudaStreamSynchronize(stream)) && ok(cudaGetLastError()) && ok(cudaDeviceReset());
    std::puts(fine ? "correct" : "the runtime failed");
    return fine ? 0 : 1;
}
