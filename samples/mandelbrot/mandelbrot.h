#pragma once

// For each pixel, the steps of z = z * z + c, at most `limit`, before |z| reaches 2. Pixel (x, y)
// has c = (left + x * step, top + y * step). The width is a multiple of 8.
void mandelbrot(int* counts, int width, int height, float left, float top, float step, int limit);
void mandelbrot_highway(int* counts, int width, int height, float left, float top, float step,
                        int limit);
