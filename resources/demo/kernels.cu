// The source of kernels.ptx, which `packaging/dev ptx` compiles, and of the HIP demo, which hipRTC compiles as it
// starts. It uses Clang's built-ins, so it needs no toolkit.

#define DEVICE __attribute__((device, always_inline)) static
#define GLOBAL
#define KERNEL extern "C" __attribute__((global)) void

#ifdef __HIP__
#define THREAD(axis) threadIdx.axis
#define BLOCK(axis) blockIdx.axis
#define THREADS(axis) blockDim.axis
#else
#define THREAD(axis) __nvvm_read_ptx_sreg_tid_##axis()
#define BLOCK(axis) __nvvm_read_ptx_sreg_ctaid_##axis()
#define THREADS(axis) __nvvm_read_ptx_sreg_ntid_##axis()
#endif

#include "stages.h"

DEVICE unsigned column()
{
    return BLOCK(x) * THREADS(x) + THREAD(x);
}

DEVICE unsigned row()
{
    return BLOCK(y) * THREADS(y) + THREAD(y);
}

DEVICE long here()
{
    return pixel_index(column(), row());
}

KERNEL render(const unsigned* frame, unsigned* scene)
{
    scene[here()] = render_pixel(*frame, column(), row());
}

KERNEL blur_rows(const unsigned* in, unsigned* out)
{
    out[here()] = blur_pixel(in + here(), 1);
}

KERNEL blur_columns(const unsigned* in, unsigned* out)
{
    out[here()] = blur_pixel(in + here(), PITCH);
}

KERNEL sobel(const unsigned* in, unsigned* out)
{
    out[here()] = sobel_pixel(in + here());
}

KERNEL dilate(const unsigned* in, unsigned* out)
{
    out[here()] = dilate_pixel(in + here());
}

// Needs blocks of exactly LEVELS threads.
KERNEL histogram(const unsigned* scene, unsigned* counts)
{
    __attribute__((shared)) unsigned blockCounts[LEVELS];
    const unsigned level = THREAD(y) * THREADS(x) + THREAD(x);
    blockCounts[level] = 0;
    __syncthreads();
    __atomic_fetch_add(&blockCounts[scene[pixel_index(column(), row() * SAMPLE_STEP)]], 1, __ATOMIC_RELAXED);
    __syncthreads();
    if (blockCounts[level] != 0)
        __atomic_fetch_add(&counts[level], blockCounts[level], __ATOMIC_RELAXED);
}

KERNEL tone_curve(const unsigned* counts, unsigned* curve)
{
    curve[column()] = tone_level(counts, column());
}

KERNEL compose(const unsigned* scene, const unsigned* blurred, const unsigned* outline, const unsigned* curve,
               unsigned* exposure)
{
    exposure[here()] += compose_pixel(scene[here()], blurred[here()], outline[here()], curve);
}

KERNEL next_frame(unsigned* frame)
{
    ++*frame;
}
