// What all C programs of the benchmark use.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Ends the program with a message, unless the condition holds.
void require(bool condition, const char* format, ...);

double now_us(void);

// Sorts the values.
double median(float* values, size_t count);
