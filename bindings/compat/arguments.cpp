#include "bindings/compat/arguments.hpp"

namespace tessera::compat {

int ErrorCode::failure_to_native(int code) {
  if (code > foreign::err_lastcode) return code - foreign::err_lastcode + MPI_ERR_LASTCODE;
  return Constant<foreign::error_classes>::to_native(code);
}

int ErrorCode::failure_to_foreign(int code) {
  if (code > MPI_ERR_LASTCODE) return code - MPI_ERR_LASTCODE + foreign::err_lastcode;
  const auto is_it = [code](const Pair& pair) { return pair.native == code; };
  const bool is_missing = (code == MPI_ERR_ERRHANDLER || code == MPI_ERR_ABI) &&
                          std::ranges::none_of(foreign::error_classes, is_it);
  return Constant<foreign::error_classes>::to_foreign(is_missing ? MPI_ERR_ARG : code);
}

OutText::~OutText() {
  if (given_ == nullptr || own_[0] == unwritten) return;
  const std::size_t length = std::string_view{own_}.copy(given_, static_cast<std::size_t>(room_) - 1);
  given_[length] = '\0';
  if (length_ != nullptr) *length_ = static_cast<int>(length);
}

}  // namespace tessera::compat
