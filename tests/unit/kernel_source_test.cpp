#include "core/model/labels.h"
#include "core/model/rules/kernel_source.h"
#include "tests/support/checks.h"

namespace graphtune::test {
namespace {

std::string hazard(const std::string& source, const std::string& options = "")
{
    return hazardText(KernelSource(source, options).groupSizeHazard("k"));
}

TEST(KernelSource, AKernelOfGlobalIdsIsSafeWhateverElseTheFileHolds)
{
    for (const auto* source : {
             "kernel void k(global int* a) { a[get_global_id(0)] = get_global_size(0); }",
             "// barrier(0)\nkernel void k(global int* a) { /* get_local_id(0) */ a[0] = '\"'; a[1] = \"local\"[0]; }",
             "kernel void other(local int* t) { barrier(0); }\nkernel void k(global int* other) { other[0] = 1; }",
             "#define UNUSED get_local_id(0)\n#define N 4\r\nint twice(int x) { return N * x; }\r\nkernel void "
             "k(global int* a) { *a = twice(1); }",
         })
        EXPECT_EQ(hazard(source, "-DSIZE=4 -cl-std=CL1.2"), "") << source;
}

TEST(KernelSource, FindsTheGroupHoweverItIsReached)
{
    const std::string helper = "int id(void) { return get_local_id(0); }\n";
    for (const auto& source : std::vector<std::string>{
             "kernel void k(global int* a) { *a = get_group_id(0); }",
             "kernel void k(global int* a) { *a = get_num_groups(0); }",
             "kernel void k(global int* a) { *a = get_enqueued_local_size(0); }",
             "kernel void k(__local int* a) { }",
             "kernel void k(global int* a) { atomic_inc(a); }",
             "kernel void k(global int* a) { *a = sub_group_reduce_add(1); }",
             "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(void) { }",
             "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(void);\nkernel void k(void) { }",
             "typedef local int* tile;\nkernel void k(tile a) { }",
             "kernel void k(global int* a) { *a = get_lo\\\ncal_id(0); }",
             "kernel void k(global int* a) {\n#ifdef __GPU__\n barrier(0);\n#endif\n }",
             "#define JOIN(a, b) a##b\nkernel void k(global int* a) { *a = JOIN(get_lo, cal_id)(0); }",
             "#define MAKE(n) int n() { return get_local_id(0); }\nMAKE(id)\nint f() { }\nkernel void k() { id(); }",
             "#define OPEN {\n#define CLOSE }\nint id() OPEN return get_local_id(0); CLOSE\nkernel void k() { id(); }",
             "#if A\nint id() {\n#else\nint id(int x) {\n#endif\nreturn get_local_id(0); }\nkernel void k() { id(); }",
             "ushort (id)(void) { return get_local_id(0); }\nkernel void k(global int* a) { *a = id(); }",
             helper + "int outer(void) { return id(); }\nkernel void k(global int* a) { *a = outer(); }",
             helper + "#define ALIAS id\nkernel void k(global int* a) { *a = ALIAS(); }",
             helper + "#define CALL(f, x) f()\nkernel void k(global int* a) { *a = CALL(id, 1); }",
             helper + "kernel void k(global int* a) { *a = (id)(); }",
         })
        EXPECT_NE(hazard(source), "") << source;
    EXPECT_NE(hazard("kernel void k(global int* a) { *a = ID; }", "-D ID=get_local_id(0)"), "");
    EXPECT_NE(hazard("kernel void k(global int* a) { *a = ID; }", "-I /opt//cl -DID=get_local_id(0)"), "");
    EXPECT_NE(hazard("kernel void k(global int* a) { *a = ID; }", "-DID=\"1 + get_local_id(0)\""), "");
}

TEST(KernelSource, DoubtIsRisky)
{
    EXPECT_THAT(hazard(""), HasSubstr("binary"));
    EXPECT_THAT(hazard("#include \"helpers.h\"\nkernel void k(void) { }"), HasSubstr("includes a file"));
    EXPECT_THAT(hazard("kernel void k(void) { }", "-include x.h"), HasSubstr("include a file"));
    EXPECT_THAT(hazard("#define NAME k\nkernel void NAME(void) { }"), HasSubstr("not found"));
    for (const std::string top :
         {"\xC2\xA0#define G 1", "int caf\xC3\xA9;", "#pragma weak a = b", "#assert x(y)", "\x1A", "int \\u00e9;",
          "// ?\?/", "struct s { s operator+(s); };", "constant int x = a::b;"})
        EXPECT_NE(hazard(top + "\nkernel void k(void) { }"), "") << top;
    for (const auto* options : {"-cl-fast-relaxed-math", "-DA=1 -cl-mad-enable", "-cl-std=CLC++2021", "-Xclang -x",
                                "@more", "-I -cl-unsafe-math-optimizations"})
        EXPECT_NE(hazard("kernel void k(void) { }", options), "") << options;
    EXPECT_EQ(hazard("\xEF\xBB\xBF#pragma OPENCL EXTENSION x : enable\n// caf\xC3\xA9\nkernel void k(void) { }",
                     "-I /opt/cl -D N=4 -w"),
              "");
}

} // namespace
} // namespace graphtune::test
