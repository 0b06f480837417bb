#pragma once

// raft.h is not valid C++: it has static assertions where only C allows them.

// NOLINTBEGIN
#pragma push_macro("__cpp_static_assert")
#pragma push_macro("_Static_assert")
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#endif
#undef __cpp_static_assert
#undef _Static_assert
#define _Static_assert(...)
extern "C" {
#include <raft.h>
}
#if defined(__clang__)
#pragma clang diagnostic pop
#endif
#pragma pop_macro("_Static_assert")
#pragma pop_macro("__cpp_static_assert")
// NOLINTEND
