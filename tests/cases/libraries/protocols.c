// flags: --max-work=1e8
// expect: safe | --entry reader_*,writer_*
// expect: unsafe division-by-zero | --entry reader_*,writer_* -DZERO
// One type has two protocols, and a client keeps to the one that it has started.
struct channel { unsigned mode, step; };

void reader_init(struct channel *channel) { channel->mode = 0, channel->step = 2; }
void writer_init(struct channel *channel) { channel->mode = 1, channel->step = 0; }

unsigned reader_next(struct channel *channel, unsigned total) {
  unsigned share = total / channel->step; // fails: ZERO
#ifdef ZERO
  channel->step--;
#endif
  return share;
}

unsigned writer_next(struct channel *channel) { return channel->step++ / channel->mode; }
