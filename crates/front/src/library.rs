//! Which names belong to the C library: ISO C, and the parts of POSIX and glibc that programs commonly use.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::file_local;

/// Each also exists with the suffixes `f` and `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 \
    logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round roundeven scalbln \
    scalbn sin sincos sinh sqrt tan tanh tgamma trunc cabs cacos carg casin catan ccos cexp cimag clog conj cpow \
    cproj creal csin csqrt ctan";

/// Their result does not survive the `int` that an implicit declaration gives them.
const WIDE_RESULT: &str = "aligned_alloc alloca calloc malloc memalign realloc valloc index rindex memccpy \
    memchr memcpy memmove mempcpy memset stpcpy stpncpy strcat strchr strcpy strdup strerror strncat strncpy \
    strndup strpbrk strrchr strstr strtok strtod strtof strtold strtol strtoll strtoul strtoull labs llabs";

const OTHERS: &str = "abort abs assert atexit at_quick_exit atof atoi atol atoll bsearch div exit _Exit _exit free \
    getenv ldiv lldiv mblen mbstowcs mbtowc mkdtemp mkstemp posix_memalign putenv qsort qsort_r quick_exit rand \
    rand_r random reallocarray realpath setenv srand srandom drand48 lrand48 srand48 system unsetenv wcstombs \
    wctomb imaxabs imaxdiv strtoimax strtoumax \
    bcmp bcopy bzero explicit_bzero ffs ffsl ffsll memcmp memmem memrchr rawmemchr strcasecmp strcasestr \
    strchrnul strcmp strcoll strcspn strerror_r strlcat strlcpy strlen strncasecmp strncmp strnlen strsep \
    strsignal strspn strtok_r strverscmp strxfrm basename dirname \
    isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit \
    toascii tolower toupper isinf isnan finite \
    asprintf clearerr dprintf fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno flockfile fmemopen \
    fopen fprintf fputc fputs fread freopen fscanf fseek fseeko fsetpos ftell ftello funlockfile fwrite getc \
    getchar getdelim getline gets open_memstream pclose perror popen printf putc putchar puts remove rename \
    rewind scanf setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam ungetc vasprintf vdprintf vfprintf \
    vfscanf vprintf vscanf vsnprintf vsprintf vsscanf \
    btowc fgetwc fgetws fputwc fputws fwprintf iswalnum iswalpha iswdigit iswlower iswprint iswspace iswupper \
    mbrlen mbrtowc mbsinit mbsrtowcs swprintf swscanf towlower towupper vswprintf wcrtomb wcscat wcschr wcscmp \
    wcscpy wcsdup wcslen wcsncat wcsncmp wcsncpy wcsnlen wcsrchr wcsrtombs wcsstr wcstol wcstoul wctob wmemchr \
    wmemcmp wmemcpy wmemmove wmemset wprintf \
    asctime clock clock_gettime ctime difftime gettimeofday gmtime gmtime_r localtime localtime_r mktime \
    nanosleep strftime strptime time timespec_get localeconv setlocale \
    feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feraiseexcept fesetenv fesetexceptflag \
    fesetround fetestexcept feupdateenv \
    longjmp _longjmp setjmp _setjmp siglongjmp sigsetjmp kill raise sigaction sigaddset sigemptyset sigfillset \
    signal sigprocmask call_once \
    access alarm chdir chmod chown close closedir creat dup dup2 execl execlp execv execve execvp fcntl fork \
    fstat fstatat fsync ftruncate getcwd getegid geteuid getgid getopt getopt_long getpagesize getpid getppid \
    getrandom getuid ioctl isatty link lseek lstat mkdir mknod mmap mprotect munmap open openat opendir pause \
    pipe poll pread pwrite read readdir readlink readv rmdir sbrk sched_yield select sleep stat symlink sysconf \
    umask unlink usleep vfork wait waitpid write writev \
    accept bind connect getaddrinfo freeaddrinfo getsockopt htonl htons inet_addr inet_ntoa inet_ntop inet_pton \
    listen ntohl ntohs recv recvfrom send sendto setsockopt socket \
    dlclose dlopen dlsym fnmatch glob regcomp regexec regfree syslog \
    __assert __assert_fail __assert_perror_fail __errno_location __finite __finitef __finitel __fpclassify \
    __fpclassifyf __fpclassifyl __fxstat __isinf __isinff __isinfl __isnan __isnanf __isnanl __lxstat __signbit \
    __signbitf __signbitl __sigsetjmp __stack_chk_fail __strdup __xstat _IO_getc _IO_putc \
    __muldc3 __mulsc3 __mulxc3 __divdc3 __divsc3 __divxc3";

const PREFIXES: [&str; 10] =
    ["pthread_", "sem_", "thrd_", "mtx_", "cnd_", "tss_", "__ctype_", "__isoc99_", "__isoc23_", "__atomic_"];

const VARIABLES: &str = "daylight environ optarg opterr optind optopt program_invocation_name \
    program_invocation_short_name signgam stderr stdin stdout timezone tzname __environ";

const DIALECT_PREFIXES: [&str; 7] =
    ["__VERIFIER_", "__SMACK_", "__CPROVER_", "__cinch_", "cinch_any_", "klee_", "nondet_"];

static NAMES: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| WIDE_RESULT.split(' ').chain(OTHERS.split(' ')).collect());
static MATH_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| MATH.split(' ').collect());

fn is_math(name: &str) -> bool {
    MATH_NAMES.contains(name) || name.strip_suffix(['f', 'l']).is_some_and(|stem| MATH_NAMES.contains(stem))
}

pub fn is_c_library(name: &str) -> bool {
    let fortified = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let stem = fortified.or(name.strip_suffix("_unlocked")).or(name.strip_suffix("64")).unwrap_or(name);
    NAMES.contains(stem) || is_math(name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the C library or a harness dialect gives the name its meaning, so that no file needs to define it.
pub fn is_supplied(name: &str) -> bool {
    is_c_library(name)
        || is_library_variable(name)
        || name == "reach_error"
        || DIALECT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !name.starts_with(file_local::PREFIX)
}

pub fn is_library_variable(name: &str) -> bool {
    VARIABLES.split(' ').any(|known| known == name)
}

/// Whether calling the function with no declaration works only because compilers know its type.
pub fn needs_prototype(name: &str) -> bool {
    is_math(name) || WIDE_RESULT.split(' ').any(|known| known == name)
}
