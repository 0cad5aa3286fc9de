/* SPDX-License-Identifier: MIT */
/* Turns a list of types into the parameters and arguments of a vkCmd* function: `handle`, then
 * p1, p2 and so on. NO_PARAMETERS stands for an empty list. */
#pragma once

/* clang-format off */
#define NO_PARAMETERS 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

#define PARAMETERS(...) VkCommandBuffer handle FOR_EACH_TYPE(AS_PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) handle FOR_EACH_TYPE(AS_ARGUMENT, __VA_ARGS__)
#define AS_PARAMETER(type, name) , type name /* NOLINT(bugprone-macro-parentheses) */
#define AS_ARGUMENT(type, name) , name

#define FOR_EACH_TYPE(F, ...) \
    SIXTEENTH(__VA_ARGS__, EACH_0, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, \
              EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, unused)(F, __VA_ARGS__)
#define SIXTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, chosen, ...) chosen
#define EACH_0(F, ...)
#define EACH_1(F, a) F(a, p1)
#define EACH_2(F, a, b) EACH_1(F, a) F(b, p2)
#define EACH_3(F, a, b, c) EACH_2(F, a, b) F(c, p3)
#define EACH_4(F, a, b, c, d) EACH_3(F, a, b, c) F(d, p4)
#define EACH_5(F, a, b, c, d, e) EACH_4(F, a, b, c, d) F(e, p5)
#define EACH_6(F, a, b, c, d, e, f) EACH_5(F, a, b, c, d, e) F(f, p6)
#define EACH_7(F, a, b, c, d, e, f, g) EACH_6(F, a, b, c, d, e, f) F(g, p7)
#define EACH_8(F, a, b, c, d, e, f, g, h) EACH_7(F, a, b, c, d, e, f, g) F(h, p8)
#define EACH_9(F, a, b, c, d, e, f, g, h, i) EACH_8(F, a, b, c, d, e, f, g, h) F(i, p9)
#define EACH_10(F, a, b, c, d, e, f, g, h, i, j) EACH_9(F, a, b, c, d, e, f, g, h, i) F(j, p10)
#define EACH_11(F, a, b, c, d, e, f, g, h, i, j, k) \
    EACH_10(F, a, b, c, d, e, f, g, h, i, j) F(k, p11)
#define EACH_12(F, a, b, c, d, e, f, g, h, i, j, k, l) \
    EACH_11(F, a, b, c, d, e, f, g, h, i, j, k) F(l, p12)
#define EACH_13(F, a, b, c, d, e, f, g, h, i, j, k, l, m) \
    EACH_12(F, a, b, c, d, e, f, g, h, i, j, k, l) F(m, p13)
#define EACH_14(F, a, b, c, d, e, f, g, h, i, j, k, l, m, n) \
    EACH_13(F, a, b, c, d, e, f, g, h, i, j, k, l, m) F(n, p14)
/* clang-format on */
