/* The instructions for matrix.cl. spec/support/emulated_ptx.cl says in OpenCL C what each does. */

/* Starts to copy 16 bytes, of which the first `bytes` are read and the others are zeros. */
INLINE void copy_piece(bool is_read_again, local uchar *to, global const IN *from, int bytes) {
  if (is_read_again)
    __asm__ volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(ADDRESS(to)), "l"(from), "r"(bytes) : "memory");
  else
    __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(ADDRESS(to)), "l"(from), "r"(bytes) : "memory");
}

/* The same for one element of 4 or 8 bytes. */
INLINE void copy_element(local uchar *to, global const IN *from, int bytes) {
  __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(ADDRESS(to)), "l"(from), "r"(bytes), "n"(SIZE == 8 ? 8 : 4) : "memory");
}

/* Has a value kept in a register. The compiler would rather work it out again at each use. */
#define KEEP(value, kind) __asm__ volatile("" : "+" kind(value))

#define END_BATCH_OF_COPIES __asm__ volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_COPIES(all_but_batches) __asm__ volatile("cp.async.wait_group %0;" ::"n"(all_but_batches) : "memory")

/* A word from each of four matrices, whose 8 rows of 16 bytes are named by 8 lanes each. */
INLINE uint4 load_matrices(bool transposes, local const uchar *row) {
  uint a, b, c, d;
#define LOAD_MATRICES(way)                                                                         \
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" way ".shared.b16 {%0,%1,%2,%3}, [%4];"          \
                   : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(ADDRESS(row)) : "memory")
  if (transposes)
    LOAD_MATRICES(".trans");
  else
    LOAD_MATRICES("");
  return (uint4)(a, b, c, d);
}

/* 16 rows of the left operand by 8 columns of the right. It rounds towards zero, and takes floats as
 * TF32, which has 11 bits. */
INLINE void multiply_add(T sums[4], WORD a[2][WORDS], WORD b[WORDS]) {
#define MMA(form)                                                                                  \
  __asm__("mma.sync.aligned." form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"        \
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                             \
          : "r"(a[0][0]), "r"(a[1][0]), "r"(a[0][1]), "r"(a[1][1]), "r"(b[0]), "r"(b[1]))
#if SIZE == 2
  MMA("m16n8k16.row.col.f32." NARROW(PTX) "." NARROW(PTX) ".f32");
#elif SIZE == 4
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
#elif PTX >= 90
  __asm__("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3]) : "d"(a[0][0]), "d"(a[1][0]), "d"(b[0]));
#else
  EACH(i, 2)
    __asm__("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[2 * i]), "+d"(sums[2 * i + 1]) : "d"(a[i][0]), "d"(b[0]));
#endif
}

#if SIZE == 2
INLINE uint round_pair(float first, float second) {
  uint word;
  __asm__("cvt.rn." NARROW(PTX) "x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  return word;
}
#endif

INLINE float power_of_two(float power) {
  __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
  return power;
}

#if HOPPER
/* With the wide instruction, four warps multiply 64 rows by WIDE columns while they go on. Each warp has
 * 16 of the rows. An operand of 16 bits is `turned` if its lines run along the outer axis. */
#define FOR_HOPPER(text) "//sm_90a " text "\n"
#define TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define BLOCK_OF(sums) "+f"((sums)[0]), "+f"((sums)[1]), "+f"((sums)[2]), "+f"((sums)[3])
#define FOUR_BLOCKS(sums, at) BLOCK_OF(sums[at]), BLOCK_OF(sums[at + 1]), BLOCK_OF(sums[at + 2]), BLOCK_OF(sums[at + 3])
#define EIGHT_BLOCKS(sums, at) FOUR_BLOCKS(sums, at), FOUR_BLOCKS(sums, at + 4)
#if WIDE == 64
#define SUMS(sums) EIGHT_BLOCKS(sums, 0)
#define WGMMA(form) "setp.ne.b32 p, %32, 0; wgmma.mma_async.sync.aligned.m64n64" form " {" TEN() TEN(1) TEN(2) "%30,%31}, "
#define OPERANDS "%33, %34, p, 1, 1"
#define TURNS ", %35, %36"
#elif WIDE == 128
#define SUMS(sums) EIGHT_BLOCKS(sums, 0), EIGHT_BLOCKS(sums, 8)
#define WGMMA(form) "setp.ne.b32 p, %64, 0; wgmma.mma_async.sync.aligned.m64n128" form " {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60,%61,%62,%63}, "
#define OPERANDS "%65, %66, p, 1, 1"
#define TURNS ", %67, %68"
#else
#define SUMS(sums) EIGHT_BLOCKS(sums, 0), EIGHT_BLOCKS(sums, 8), EIGHT_BLOCKS(sums, 16), EIGHT_BLOCKS(sums, 24)
#define WGMMA(form)                                                                                \
  "setp.ne.b32 p, %128, 0; wgmma.mma_async.sync.aligned.m64n256" form " {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) \
  TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127}, "
#define OPERANDS "%129, %130, p, 1, 1"
#define TURNS ", %131, %132"
#endif
#if SIZE == 2
#define WIDE_FORM(operands, turns) "{ .reg .pred p; " WGMMA("k16.f32." NARROW(PTX) "." NARROW(PTX)) operands turns "; }"
#else
#define WIDE_FORM(operands, turns) "{ .reg .pred p; " WGMMA("k8.f32.tf32.tf32") operands "; }"
#endif

/* After a work-item's writes to local memory, and before the barrier that lets the instruction read them. */
#define PUBLISH_WRITES __asm__ volatile(FOR_HOPPER("fence.proxy.async.shared::cta;") ::: "memory")

/* The sums are not to be touched from BEGIN_WIDE until HOLD_WIDE, which follows the wait. */
#define BEGIN_WIDE(sums) __asm__ volatile(FOR_HOPPER("wgmma.fence.sync.aligned;") : SUMS((sums)) :: "memory")
#define HOLD_WIDE(sums) __asm__ volatile("" : SUMS((sums)) :: "memory")
#define END_BATCH_OF_WIDE __asm__ volatile(FOR_HOPPER("wgmma.commit_group.sync.aligned;") ::: "memory")
#define AWAIT_WIDE(all_but_batches)                                                                \
  __asm__ volatile(FOR_HOPPER("wgmma.wait_group.sync.aligned %0;") ::"n"(all_but_batches) : "memory")

/* Unless it `adds`, it overwrites the sums. */
#define MULTIPLY_WIDE(sums, adds, a, a_turned, b, b_turned)                                        \
  __asm__ volatile(FOR_HOPPER(WIDE_FORM(OPERANDS, TURNS)) : SUMS((sums))                           \
                   : "r"((int)(adds)), "l"(a), "l"(b), "n"(a_turned), "n"(b_turned) : "memory")

/* The same for a WIDE of 64, with the left operand as `multiply_add` takes it. */
#define MULTIPLY_HELD_WIDE(sums, adds, a, b, b_turned)                                             \
  __asm__ volatile(FOR_HOPPER(WIDE_FORM("{%33,%34,%35,%36}, %37, p, 1, 1", ", %38")) : SUMS((sums)) \
                   : "r"((int)(adds)), "r"(a[0][0]), "r"(a[1][0]), "r"(a[0][1]), "r"(a[1][1]), "l"(b), \
                     "n"(b_turned) : "memory")
#endif
