/* CURVE for TCP sockets. Every process of a job has the same key pair, and admits that one alone.
 */
#pragma once

#include "proto/transport.h"

struct curve;

struct curve *curve_create(const uint8_t secret[SECRET_BYTES]);
void curve_destroy(struct curve *curve);

/* A socket for which this fails must not be used. */
bool curve_protect(const struct curve *curve, void *socket, bool server, struct error *error);
