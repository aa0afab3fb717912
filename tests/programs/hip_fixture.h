// Plain HIP code, for the stand-in and for a real GPU alike. It has what graph_program.cpp uses of CudaFixture.
#pragma once

#include "core/drivers/hip_api.h"
#include "core/drivers/library.h"

struct HipFixture {
    using Graph = void*;
    using Node = void*;
    using Exec = void*;
    using Stream = void*;

    static constexpr const char* source = R"(
extern "C" __global__ void advance(unsigned* state, unsigned step)
{
    if (threadIdx.x == 0 && blockIdx.x == 0)
        *state = *state * 3 + step;
})";

    HipFixture()
    {
        void* module = nullptr;
        call("hipModuleLoadData", &module, hip.compile(source).c_str());
        call("hipModuleGetFunction", &kernel, module, "advance");
        stream = newStream();
        call("hipMalloc", &state, std::size_t{4096});
        call("hipMemset", state, 0, std::size_t{4096});
    }

    /// Also fails if the call leaves a last error that is not its own.
    template <typename... Args>
    void call(const char* name, Args... arguments) const
    {
        answer(name, library.get<int(Args...)>(name)(arguments...));
    }

    void answer(const char* name, int status) const
    {
        hip.check(status, name);
        if (const int last = hip.hipPeekAtLastError(); last != 0 && (last != unreadError || hip.version() < 700))
            throw graphtune::Error("WRONG last error {} after {}", last, name);
    }

    /// Valid until the next call.
    graphtune::hip::KernelParameters* launchWith(unsigned newStep, unsigned word)
    {
        step = newStep;
        target = static_cast<unsigned*>(state) + word;
        return &(parameters = {{32, 1, 1}, nullptr, kernel, {blocks, 1, 1}, arguments.data(), 0});
    }

    Node addKernel(Graph graph, unsigned newStep, const std::vector<Node>& after = {}, unsigned word = 0)
    {
        return make("hipGraphAddKernelNode", graph, after.data(), after.size(), launchWith(newStep, word));
    }

    /// A failure's error is left unread for a while, as programs do.
    bool update(Exec exec, Graph graph)
    {
        void* errorNode = nullptr;
        int result = 0;
        if (unreadError != 0)
            hip.hipGetLastError();
        unreadError = hip.hipGraphExecUpdate(exec, graph, &errorNode, &result);
        if (hip.hipPeekAtLastError() != unreadError)
            throw graphtune::Error("WRONG last error after an update");
        return unreadError == 0;
    }

    void* make(const char* name, auto... given) const
    {
        void* made = nullptr;
        call(name, &made, given...);
        return made;
    }

    void useOnThisThread() const {}
    Graph newGraph() const { return make("hipGraphCreate", 0U); }
    Stream newStream() const { return make("hipStreamCreate"); }
    Exec instantiate(Graph graph) const { return make("hipGraphInstantiateWithFlags", graph, 0ULL); }
    void destroyGraph(Graph graph) const { call("hipGraphDestroy", graph); }
    void destroyExec(Exec exec) const { call("hipGraphExecDestroy", exec); }
    void launch(Exec exec, Stream into) const { answer("hipGraphLaunch", hip.hipGraphLaunch(exec, into)); }
    void finish(Stream which) const { call("hipStreamSynchronize", which); }
    void setEnabled(Exec exec, Node node, bool enabled) const
    {
        call("hipGraphNodeSetEnabled", exec, node, enabled ? 1U : 0U);
    }
    void setStep(Node node, unsigned newStep, unsigned word)
    {
        call("hipGraphKernelNodeSetParams", node, launchWith(newStep, word));
    }
    void setStep(Exec exec, Node node, unsigned newStep, unsigned word)
    {
        call("hipGraphExecKernelNodeSetParams", exec, node, launchWith(newStep, word));
    }

    unsigned read(unsigned word = 0) const
    {
        unsigned value = 0;
        finish(stream);
        call("hipMemcpyDtoH", &value, static_cast<unsigned*>(state) + word, sizeof value);
        return value;
    }

    graphtune::hip::Api hip = graphtune::hip::Api::open();
    graphtune::Library library{graphtune::hip::libraryNames("libamdhip64", {7, 6, 5})};
    void* kernel = nullptr;
    Stream stream = nullptr;
    void* state = nullptr;
    int unreadError = 0;
    unsigned blocks = 4;
    unsigned step = 0;
    unsigned* target = nullptr;
    std::array<void*, 2> arguments{&target, &step};
    graphtune::hip::KernelParameters parameters{};
};
