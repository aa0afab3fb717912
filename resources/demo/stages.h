// The demo's image pipeline, one pixel at a time. It is compiled as OpenCL C, as CUDA, as HIP and as C++, which define
// DEVICE and GLOBAL. All arithmetic is on integers, so every device must give the same bits.

enum {
    WIDTH = 1024,
    HEIGHT = 512,
    BORDER = 16, // Zeros around the image, so that stencils need no bounds checks.
    PITCH = WIDTH + 2 * BORDER,
    IMAGE_WORDS = PITCH * (HEIGHT + 2 * BORDER),
    LEVELS = 256,
    SAMPLE_STEP = 8, // The histogram looks at every eighth row.
    PERIOD = 4,      // Frames until the scene repeats.
};

DEVICE long pixel_index(long x, long y)
{
    return (y + BORDER) * PITCH + x + BORDER;
}

DEVICE unsigned larger(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

DEVICE unsigned distance_between(unsigned a, unsigned b)
{
    return a > b ? a - b : b - a;
}

// Moving rings over a chequerboard.
DEVICE unsigned render_pixel(unsigned frame, unsigned x, unsigned y)
{
    const unsigned dx = distance_between(x, 300 + frame % PERIOD * 90);
    const unsigned dy = distance_between(y, 200);
    return ((dx * dx + dy * dy) >> 7 & 127) + ((x ^ y) & 64);
}

DEVICE unsigned blur_pixel(GLOBAL const unsigned* centre, long step)
{
    return (centre[-2 * step] + 4 * centre[-step] + 6 * centre[0] + 4 * centre[step] + centre[2 * step]) >> 4;
}

DEVICE unsigned sobel_pixel(GLOBAL const unsigned* c)
{
    const unsigned across =
        distance_between(c[-PITCH - 1] + 2 * c[-1] + c[PITCH - 1], c[-PITCH + 1] + 2 * c[1] + c[PITCH + 1]);
    const unsigned down =
        distance_between(c[-PITCH - 1] + 2 * c[-PITCH] + c[-PITCH + 1], c[PITCH - 1] + 2 * c[PITCH] + c[PITCH + 1]);
    return (across + down) >> 3;
}

DEVICE unsigned dilate_pixel(GLOBAL const unsigned* c)
{
    return larger(larger(larger(c[-1], c[1]), larger(c[-PITCH], c[PITCH])), c[0]);
}

// Histogram equalization.
DEVICE unsigned tone_level(GLOBAL const unsigned* histogram, unsigned level)
{
    unsigned darker = 0;
    for (unsigned below = 0; below < level; ++below)
        darker += histogram[below];
    return darker * (LEVELS - 1) / (WIDTH * (HEIGHT / SAMPLE_STEP));
}

// Sharpens the scene, equalizes it and draws the outlines over it.
DEVICE unsigned compose_pixel(unsigned scene, unsigned blurred, unsigned outline, GLOBAL const unsigned* curve)
{
    const unsigned sharpened = (2 * scene + LEVELS - blurred) / 3;
    return larger(curve[sharpened], outline);
}
