/* SPDX-License-Identifier: MIT */
/* cmocka with the headers that it needs first, and the generator of the seeded tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "random.h"
