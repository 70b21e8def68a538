// What a harness that is also meant for other tools declares for itself.
typedef int __CPROVER_bool;
typedef unsigned short __CPROVER_size_t;
static __CPROVER_size_t __CPROVER_OBJECT_SIZE(int token) { return 7; }
