/* The messages of `comm.cvh`. Each queue has bytes of its own, so that the search sees which operations are
 * independent. */
#include "civl.h"

#include <comm.cvh>
#include <seq.cvh>

/* A message in a queue or, for synchronous sends, the source and the tag that a receiver is ready for. */
struct node {
    struct node *next;
    $message message;
};

struct __civl_communicator {
    int size;
    /* One for each destination and source. The other two members are used where these are the same. */
    struct channel {
        struct node *queue, *expected;
        _Bool is_taken;
    } channels[];
};

struct __civl_communicator_handle {
    $gcomm global;
    int place;
};

$message $message_pack(int source, int destination, int tag, const void *data, int size) {
    return ($message){source, destination, tag, $bundle_pack(data, size), size};
}

void $message_unpack($message message, void *buffer, int size) {
    require(message.size <= size, "the message is larger than the buffer");
    $bundle_unpack(message.data, buffer);
}

int $message_source($message message) { return message.source; }
int $message_dest($message message) { return message.dest; }
int $message_tag($message message) { return message.tag; }
int $message_size($message message) { return message.size; }

static struct channel *channel($gcomm global, int source, int destination) {
    require(0 <= source && source < global->size, "the communicator has no such source");
    require(0 <= destination && destination < global->size, "the communicator has no such destination");
    return &global->channels[destination * global->size + source];
}

static struct channel *home($gcomm global, int place) { return channel(global, place, place); }

static void append(struct node **link, $message message) {
    while (*link) link = &(*link)->next;
    struct node *node = __cinch_create(sizeof *node, "a message");
    *node = (struct node){NULL, message};
    *link = node;
}

static $message remove_at(struct node **link) {
    struct node *node = *link;
    $message message = node->message;
    *link = node->next;
    __cinch_destroy(node);
    return message;
}

$gcomm $gcomm_create($scope scope, int size) {
    require(size >= 0, "the size of a communicator is negative");
    $gcomm global = __civl_own(calloc(1, sizeof *global + size * size * sizeof(struct channel)), scope);
    global->size = size;
    return global;
}

int $gcomm_destroy($gcomm global, void *unreceived) {
    ATOMICALLY;
    for (int source = 0; source < global->size; source++)
        for (int destination = 0; destination < global->size; destination++)
            for (struct node **link = &channel(global, source, destination)->queue; *link;) {
                $message message = remove_at(link);
                if (unreceived) __civl_append(unreceived, sizeof message, &message, 1);
            }
    free(global);
    return unreceived ? __civl_sequence_length(unreceived, sizeof($message)) : 0;
}

$comm $comm_create($scope scope, $gcomm global, int place) {
    ATOMICALLY;
    require(0 <= place && place < global->size, "the communicator has no such place");
    require(!home(global, place)->is_taken, "this place of the communicator is taken already");
    home(global, place)->is_taken = 1;
    $comm comm = __civl_own(malloc(sizeof *comm), scope);
    comm->global = global;
    comm->place = place;
    return comm;
}

void $comm_destroy($comm comm) { free(comm); }
int $comm_size($comm comm) { return comm->global->size; }
int $comm_place($comm comm) { return comm->place; }

/* The link to the oldest message with the tag, or null. */
static struct node **oldest(struct channel *channel, int tag) {
    for (struct node **link = &channel->queue; *link; link = &(*link)->next)
        if (tag == $COMM_ANY_TAG || (*link)->message.tag == tag) return link;
    return NULL;
}

/* Among several sources, the first or any. */
static struct node **match($gcomm global, int source, int destination, int tag, _Bool chooses) {
    if (source != $COMM_ANY_SOURCE) return oldest(channel(global, source, destination), tag);
    struct node **found = NULL;
    for (source = 0; source < global->size; source++) {
        struct node **link = oldest(channel(global, source, destination), tag);
        if (link && found && (!chooses || __cinch_choose_bool())) break;
        if (link) found = link;
    }
    return found;
}

_Bool $comm_probe($comm comm, int source, int tag) {
    ATOMICALLY;
    return match(comm->global, source, comm->place, tag, 0);
}

$message $comm_seek($comm comm, int source, int tag) {
    ATOMICALLY;
    struct node **link = match(comm->global, source, comm->place, tag, 1);
    require(link, "`$comm_seek` finds no such message");
    return (*link)->message;
}

_Bool $comm_empty_in($comm comm) { return !$comm_probe(comm, $COMM_ANY_SOURCE, $COMM_ANY_TAG); }

_Bool $comm_empty_out($comm comm) {
    ATOMICALLY;
    for (int destination = 0; destination < comm->global->size; destination++)
        if (channel(comm->global, comm->place, destination)->queue) return 0;
    return 1;
}

void __civl_expect($comm comm, int source, int tag) {
    append(&home(comm->global, comm->place)->expected, ($message){.source = source, .tag = tag});
}

void __civl_withdraw($comm comm, int source, int tag) {
    struct node **link = &home(comm->global, comm->place)->expected;
    while (*link && ((*link)->message.source != source || (*link)->message.tag != tag)) link = &(*link)->next;
    if (*link) remove_at(link);
}

/* A synchronous send needs a receiver that is ready for it, and has no message yet. */
_Bool __civl_can_enqueue($comm comm, $message message) {
    if (!__civl_settings.sends_are_synchronous) return 1;
    for (struct node *node = home(comm->global, message.dest)->expected; node; node = node->next) {
        int source = node->message.source, tag = node->message.tag;
        _Bool fits = (source == $COMM_ANY_SOURCE || source == message.source) &&
                     (tag == $COMM_ANY_TAG || tag == message.tag);
        if (fits && !match(comm->global, source, message.dest, tag, 0)) return 1;
    }
    return 0;
}

void $comm_enqueue($comm comm, $message message) {
    ATOMICALLY;
    struct channel *through = channel(comm->global, message.source, message.dest);
    if (!__civl_can_enqueue(comm, message)) __cinch_block("a receiver of its message");
    append(&through->queue, message);
}

$message $comm_dequeue($comm comm, int source, int tag) {
    ATOMICALLY;
    _Bool tells_senders = __civl_settings.sends_are_synchronous && !$comm_probe(comm, source, tag);
    if (tells_senders) {
        __civl_expect(comm, source, tag);
        __cinch_atomic_yield();
    }
    struct node **link = match(comm->global, source, comm->place, tag, 1);
    if (!link) __cinch_block("a message");
    if (tells_senders) __civl_withdraw(comm, source, tag);
    return remove_at(link);
}
