void pool_init(void);
void pool_add(int value);
void pool_shutdown(void);
