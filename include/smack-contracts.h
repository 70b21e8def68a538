/* SMACK's contracts. They stand first in the body of a function or a loop. */
#ifndef SMACK_CONTRACTS_H_
#define SMACK_CONTRACTS_H_

#include <smack.h>

void __CONTRACT_requires(_Bool), __CONTRACT_ensures(_Bool), __CONTRACT_invariant(_Bool);
_Bool __CONTRACT_forall(const char *, _Bool), __CONTRACT_exists(const char *, _Bool);
int __CONTRACT_int_variable(const char *), old(int), result(void);

#define requires(condition) __CONTRACT_requires(condition)
#define ensures(condition) __CONTRACT_ensures(condition)
#define invariant(condition) __CONTRACT_invariant(condition)
#define forall(name, condition) __CONTRACT_forall(name, condition)
#define exists(name, condition) __CONTRACT_exists(name, condition)
#define qvar(name, type) __CONTRACT_##type##_variable(name)

#endif
