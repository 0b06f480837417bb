#include "protocol/error_code.h"

#include "base/text.h"
#include "base/types.h"

namespace paceline {

std::string name_of(ErrorCode code) {
  switch (code) {
#define PACELINE_ERROR_NAME(name, number) \
  case ErrorCode::name:                   \
    return to_upper(#name);
    PACELINE_ERROR_CODES(PACELINE_ERROR_NAME)
#undef PACELINE_ERROR_NAME
  }
  return fmt::format("error {}", raw(code));
}

}  // namespace paceline
