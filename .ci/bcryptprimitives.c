// Go's runtime seeds itself with ProcessPrng from bcryptprimitives.dll, which
// Wine 8 lacks. This stands in for it, over the older generator that Wine has.

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
	return RtlGenRandom(data, (ULONG)size);
}
