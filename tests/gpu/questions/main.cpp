// gpu-questions TOPIC: asks the CUDA driver what only it can answer, and prints a line for each question.

#include "tests/gpu/questions/questions.h"

#include <map>

using namespace graphtune::questions;

int main(int argc, char** argv)
try {
    const std::map<std::string, void (*)()> topics{{"broken-captures", askWhatBreaksACapture},
                                                   {"capture-info", askWhatACaptureLists},
                                                   {"lifetimes", askAboutLifetimes},
                                                   {"programmatic-edges", askAboutProgrammaticEdges},
                                                   {"own-chain", askAboutOurOwnChain}};
    if (argc != 2 || !topics.contains(argv[1])) {
        for (const auto& [name, ask] : topics)
            std::fprintf(stderr, "Usage: gpu-questions %s\n", name.c_str());
        return 2;
    }
    say("The topic", answerOf([&] { return topics.at(argv[1])(), "all asked"; }));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "gpu-questions: %s\n", error.what());
    return 1;
}
