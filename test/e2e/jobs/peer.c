/* A ZeroMQ peer that is no part of the job, for security.bats.
 *
 *   peer HOW KEY ENDPOINT...   tries each as a subscriber and as a sender, and prints how many
 *                              handshakes succeeded
 *   peer newer KEY ENDPOINT    listens there as a coordinator of protocol version 127
 *
 * HOW is none, plain, wrong (another key pair), public (only the server's public key) or right. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum { Z85_BYTES = 41 };

static char secret_key[Z85_BYTES], public_key[Z85_BYTES];

static void read_key(const char *digits)
{
    uint8_t secret[32];
    for (size_t at = 0; at < sizeof secret; at++)
        secret[at] = (uint8_t)strtoul((char[]){digits[2 * at], digits[2 * at + 1], 0}, NULL, 16);
    zmq_z85_encode(secret_key, secret, sizeof secret);
    zmq_curve_public(public_key, secret_key);
}

static void present(void *socket, const char *how)
{
    if (strcmp(how, "none") == 0)
        return;
    if (strcmp(how, "plain") == 0) {
        zmq_setsockopt(socket, ZMQ_PLAIN_USERNAME, "zmr", 3);
        return;
    }
    char other_public[Z85_BYTES], other_secret[Z85_BYTES];
    zmq_curve_keypair(other_public, other_secret);
    bool right = strcmp(how, "right") == 0, wrong = strcmp(how, "wrong") == 0;
    zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, wrong ? other_public : public_key, Z85_BYTES);
    zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, right ? public_key : other_public, Z85_BYTES);
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, right ? secret_key : other_secret, Z85_BYTES);
}

static int be_newer(void *context, const char *endpoint)
{
    void *socket = zmq_socket(context, ZMQ_XPUB);
    zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int));
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret_key, Z85_BYTES);
    char subscription;
    zmq_bind(socket, endpoint);
    zmq_recv(socket, &subscription, 1, 0);
    zmq_send(socket, "\x7f", 1, 0);
    return zmq_recv(socket, &subscription, 1, 0) < 0;
}

/* Waits for the outcome of the first handshake. */
static bool is_admitted(void *context, void *socket, const char *endpoint, int number)
{
    char name[32];
    snprintf(name, sizeof name, "inproc://%d", number);
    zmq_socket_monitor(socket, name, ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED);
    void *monitor = zmq_socket(context, ZMQ_PAIR);
    zmq_connect(monitor, name);
    zmq_connect(socket, endpoint);
    zmq_send(socket, "\x01\x01junk", 6, ZMQ_DONTWAIT);
    uint16_t event = 0;
    zmq_recv(monitor, &event, sizeof event, 0);
    return event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
}

int main(int argc, char **argv)
{
    read_key(argv[2]);
    void *context = zmq_ctx_new();
    if (strcmp(argv[1], "newer") == 0)
        return be_newer(context, argv[3]);
    int admitted = 0;
    for (int index = 6; index < 2 * argc; index++) {
        void *socket = zmq_socket(context, index % 2 ? ZMQ_PUSH : ZMQ_SUB);
        zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0);
        present(socket, argv[1]);
        admitted += is_admitted(context, socket, argv[index / 2], index);
    }
    printf("%d\n", admitted);
    return 0;
}
