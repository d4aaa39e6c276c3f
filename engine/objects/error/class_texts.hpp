#pragma once

namespace tessera {

// What a predefined error class means, or null if there is no such class.
const char* predefined_class_text(int error_class);

}  // namespace tessera
