// expect: safe
// expect: unsafe invalid-deref | -DPAST
// repeat: ILP32
char *malloc();
sum(cells, n) char *cells;
{
  register total = 0;
  while (n--) total += cells[n]; // fails: PAST
  return total;
}
main() {
  char *cells = malloc(2);
  cells[0] = cells[1] = half(4.0);
#ifdef PAST
  sum(cells, 3);
#endif
  if (sum(cells, 2) != 4) reach_error();
  free(cells);
  return 0;
}
half(x) float x; { return x / 2; }
