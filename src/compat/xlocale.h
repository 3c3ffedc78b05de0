// Some builds of PostgreSQL were configured against a C library that has this header. Today's keep it in locale.h.
#pragma once

#include <locale.h>
