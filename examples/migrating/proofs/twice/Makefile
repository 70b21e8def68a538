HARNESS_ENTRY = harness
PROOF_SOURCES += ../../cbmc.c
CHECKFLAGS += --unsigned-overflow-check
CBMCFLAGS += --unwind 1000001 --big-endian
