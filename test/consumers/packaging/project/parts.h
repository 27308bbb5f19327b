/* The library of the user's project. */
#ifndef PARTS_H
#define PARTS_H

int part(int number);

#endif
