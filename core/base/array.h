/* The number of items in an array. */
#ifndef CORE_BASE_ARRAY_H
#define CORE_BASE_ARRAY_H

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
