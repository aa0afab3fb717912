#pragma once

namespace graphtune {

/// The C library's dlsym, past our own.
void* realDlsym(void* library, const char* name);

/// Null until the program has loaded the driver. We never load it ourselves.
void* driverLibrary();

} // namespace graphtune
