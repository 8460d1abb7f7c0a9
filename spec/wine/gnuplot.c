/* Stands in for gnuplot.exe, and has the host's gnuplot run the script: gnuplot -d SCRIPT */
#include "host_program.h"

int main(void) {
  /* The host's process would outlive this one, if that were ended. */
  static const char command[] =
      "GNUTERM=dumb /usr/bin/setpriv --pdeathsig KILL gnuplot -d \"$0\" 2>>\"$1\"; exit $?";
  int count = 0;
  wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
  if (count != 3 || wcscmp(words[1], L"-d") != 0) return 2;
  /* Wine passes only the first two streams on to the host. */
  wchar_t errors[MAX_PATH];
  if (!GetFinalPathNameByHandleW(GetStdHandle(STD_ERROR_HANDLE), errors, MAX_PATH, 0)) return 2;
  return run_on_host((const char *[]){"/usr/bin/setpriv", "--pdeathsig", "KILL", "/bin/sh", "-c",
                                      command, host_path(words[2]), host_path(errors), NULL});
}
