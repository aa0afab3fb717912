// Follows stages.h in the program's source.

size_t here(void)
{
    return pixel_index(get_global_id(0), get_global_id(1));
}

kernel void render(global const uint* restrict frame, global uint* restrict scene)
{
    scene[here()] = render_pixel(*frame, get_global_id(0), get_global_id(1));
}

kernel void blur_rows(global const uint* restrict in, global uint* restrict out)
{
    out[here()] = blur_pixel(in + here(), 1);
}

kernel void blur_columns(global const uint* restrict in, global uint* restrict out)
{
    out[here()] = blur_pixel(in + here(), PITCH);
}

kernel void sobel(global const uint* restrict in, global uint* restrict out)
{
    out[here()] = sobel_pixel(in + here());
}

kernel void dilate(global const uint* restrict in, global uint* restrict out)
{
    out[here()] = dilate_pixel(in + here());
}

// Needs groups of exactly LEVELS work-items.
kernel void histogram(global const uint* scene, global uint* counts)
{
    local uint groupCounts[LEVELS];
    const size_t level = get_local_id(1) * get_local_size(0) + get_local_id(0);
    groupCounts[level] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&groupCounts[scene[pixel_index(get_global_id(0), get_global_id(1) * SAMPLE_STEP)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (groupCounts[level] != 0)
        atomic_add(&counts[level], groupCounts[level]);
}

kernel void tone_curve(global const uint* counts, global uint* curve)
{
    curve[get_global_id(0)] = tone_level(counts, get_global_id(0));
}

kernel void compose(global const uint* restrict scene, global const uint* restrict blurred,
                    global const uint* restrict outline, global const uint* restrict curve,
                    global uint* restrict exposure)
{
    exposure[here()] += compose_pixel(scene[here()], blurred[here()], outline[here()], curve);
}

kernel void next_frame(global uint* frame)
{
    ++*frame;
}
