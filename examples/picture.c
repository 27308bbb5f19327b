/* Draws a fractal, blurs it, and finds the median brightness of each row. The report shows which of
 * the three is worth making faster. */
#include <stdio.h>
#include <string.h>

enum { WIDTH = 1200, HEIGHT = 400, DEPTH = 60, RADIUS = 8 };

static unsigned char picture[HEIGHT][WIDTH];

static void draw_row(unsigned char *row, double y)
{
    for (int column = 0; column < WIDTH; column++) {
        double x = 3.0 * column / WIDTH - 2.2;
        double real = 0;
        double imaginary = 0;
        int steps = 0;
        for (; steps < DEPTH && real * real + imaginary * imaginary < 4; steps++) {
            double next = real * real - imaginary * imaginary + x;
            imaginary = 2 * real * imaginary + y;
            real = next;
        }
        row[column] = (unsigned char)(steps * 255 / DEPTH);
    }
}

static void blur_row(unsigned char *row)
{
    unsigned char sharp[WIDTH];
    memcpy(sharp, row, WIDTH);
    for (int column = RADIUS; column < WIDTH - RADIUS; column++) {
        int sum = 0;
        for (int offset = -RADIUS; offset <= RADIUS; offset++)
            sum += sharp[column + offset];
        row[column] = (unsigned char)(sum / (2 * RADIUS + 1));
    }
}

static void insertion_sort(unsigned char *values, int count)
{
    for (int sorted = 1; sorted < count; sorted++) {
        unsigned char value = values[sorted];
        int place = sorted;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

static int median_of_row(const unsigned char *row)
{
    unsigned char values[WIDTH];
    memcpy(values, row, WIDTH);
    insertion_sort(values, WIDTH);
    return values[WIDTH / 2];
}

static void paint(void)
{
    for (int row = 0; row < HEIGHT; row++) {
        draw_row(picture[row], 2.0 * row / HEIGHT - 1);
        blur_row(picture[row]);
    }
}

static int brightness(void)
{
    int sum = 0;
    for (int row = 0; row < HEIGHT; row++)
        sum += median_of_row(picture[row]);
    return sum / HEIGHT;
}

int main(void)
{
    paint();
    printf("brightness %d\n", brightness());
    return 0;
}
