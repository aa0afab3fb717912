// Seeded OpenCL kernels for tests/programs/opencl_kernel.cpp. Some are safe at any work-group size, and others only
// look it. Each gives the same result whenever it runs alone.
#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

namespace graphtune::test {

struct RandomKernel {
    std::string source;
    std::string options;
    std::vector<std::string> sizes; ///< Of the range and of a group, each as width and height.
    bool dataComeLate = false;
};

inline RandomKernel randomKernel(std::uint32_t seed)
{
    std::mt19937 random(seed);
    const auto chance = [&](unsigned percent) { return random() % 100 < percent; };
    const auto oneOf = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };

    RandomKernel kernel;
    // A group is a whole row, so that kernels which rely on the order along a row are steady.
    const auto width = oneOf({"64", "128", "256"});
    kernel.sizes = {width, "32", width, "1"};
    kernel.dataComeLate = chance(25);
    kernel.options = fmt::format("-DSCALE={}f", oneOf({"0.5", "1.25", "0.03"}));
    if (chance(30))
        kernel.options +=
            " " + oneOf({"-cl-fast-relaxed-math", "-cl-mad-enable", "-cl-unsafe-math-optimizations",
                         "-cl-denorms-are-zero", "-cl-std=CL1.2", "-cl-opt-disable", "-w", "-D UNUSED=1"});
    std::string top = chance(10) ? "\xEF\xBB\xBF" : "";
    top += "#define WIDTH " + oneOf({width, "get_global_size(0)"}) + "\n";

    std::string value = "a[i]";
    for (auto steps = 1 + random() % 3; steps > 0; --steps)
        value =
            fmt::format(fmt::runtime(oneOf({"({} * SCALE + a[i + 1])", "({} / (a[i + 2] + 1.3f))", "sqrt(fabs({}))",
                                            "sin({})", "exp(-fabs({}))", "fmax({}, a[i + 3])", "mad({}, SCALE, 1.f)",
                                            "native_recip(fabs({}) + 1)", "pow(fabs({}), 0.7f)"})),
                        value);
    if (chance(50)) {
        const auto term = chance(20) ? oneOf({"get_local_id(0)", "get_group_id(0)", "get_num_groups(1)"}) : "2";
        switch (random() % 3) {
        case 0:
            top += fmt::format("float term(void) {{ return {}; }}\n#define TERM term()\n", term);
            break;
        case 1:
            top += fmt::format("#define APPLY(f) f\r\n#define TERM \\\r\n APPLY({})\r\n", term);
            break;
        default:
            kernel.options += " -DTERM=" + term;
        }
        value = fmt::format("({} + TERM)", value);
    }
    std::string scratch;
    if (chance(25)) {
        scratch = fmt::format("    float t[{0}];\n    for (int j = 0; j < {0}; ++j) t[j] = j < 8 ? a[i + j] : j;\n"
                              "    float s = t[(i * 7 + (int)a[i]) % {0}] + t[i % {0}];\n",
                              oneOf({"16", "160", "600", "1024"}));
        value = fmt::format("({} + s)", value);
        kernel.sizes[1] = std::to_string(4096 / std::stoi(width));
    }
    const auto store =
        chance(65)
            ? oneOf({"b[i] += v;", "b[i] = b[i] * 0.999f + v;", "if (v > 0.5f) b[i] += v;"})
            : oneOf({"if (x) b[i] = 0.999f * b[i] + 1e-3f * b[i - 1] + v;",
                     "if (x + 1 < WIDTH) b[i] = 0.999f * b[i] + 1e-3f * b[i + 1] + v;", "b[i / 8] += v;", "b[y] += v;",
                     "((global uint*)b)[i / 64] += v > 0.5f;", "b[i / 2] = b[i / 2] * 0.999f + v;"});
    kernel.source = fmt::format("{}kernel void k(global float* a, global float* b)\n{{\n"
                                "    size_t x = get_global_id(0), y = get_global_id(1), i = y * WIDTH + x;\n"
                                "{}    float v = {};\n    {}\n}}\n",
                                top, scratch, value, store);
    return kernel;
}

} // namespace graphtune::test
