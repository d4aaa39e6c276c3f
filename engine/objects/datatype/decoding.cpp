#include "engine/objects/datatype/decoding.hpp"

#include <algorithm>

namespace tessera {
namespace {

using Numbers = std::span<const Count>;

// Counts the arguments of a type's constructor, and writes them too if `contents` is not null.
class Decoder {
 public:
  Decoder(const Datatype& type, const Contents* contents) : type_{type}, contents_{contents} {}

  TypeEnvelope decode() {
    decode_numbers();
    decode_types();
    return seen_;
  }

 private:
  void decode_numbers() {
    const Blocks& blocks = type_.blocks();
    const Numbers block_count{&blocks.count, 1};
    const Numbers stride{&blocks.stride, 1};
    const Numbers arguments = type_.origin().arguments;
    switch (type_.origin().combiner) {
      case MPI_COMBINER_CONTIGUOUS:
        counts(blocks.lengths);
        break;
      case MPI_COMBINER_VECTOR:
        counts(block_count, blocks.lengths, stride);
        break;
      case MPI_COMBINER_HVECTOR:
        counts(block_count, blocks.lengths);
        addresses(stride);
        break;
      case MPI_COMBINER_INDEXED:
      case MPI_COMBINER_INDEXED_BLOCK:
        counts(block_count, blocks.lengths, blocks.displacements);
        break;
      case MPI_COMBINER_HINDEXED:
      case MPI_COMBINER_HINDEXED_BLOCK:
      case MPI_COMBINER_STRUCT:
        counts(block_count, blocks.lengths);
        addresses(blocks.displacements);
        break;
      case MPI_COMBINER_RESIZED:
        addresses(std::initializer_list<Count>{type_.lower_bound(), type_.extent});
        break;
      case MPI_COMBINER_SUBARRAY:
        counts_amid_integers(arguments, 1, 3 * arguments[0]);
        break;
      case MPI_COMBINER_DARRAY:
        counts_amid_integers(arguments, 3, arguments[2]);
        break;
      default:
        integers(arguments);
    }
  }

  void decode_types() {
    switch (type_.origin().combiner) {
      case MPI_COMBINER_NAMED:
      case MPI_COMBINER_F90_REAL:
      case MPI_COMBINER_F90_COMPLEX:
      case MPI_COMBINER_F90_INTEGER:
        break;
      case MPI_COMBINER_SUBARRAY:
      case MPI_COMBINER_DARRAY:
        datatypes({&type_.origin().old_type, 1});
        break;
      default:
        datatypes(type_.blocks().types);
    }
  }

  void counts_amid_integers(Numbers arguments, Count first, Count length) {
    integers(arguments.first(first));
    counts(arguments.subspan(first, length));
    integers(arguments.subspan(first + length));
  }

  // A large-count constructor takes its counts and addresses as MPI_Count.
  void counts(const auto&... lists) { ((type_.origin().large ? large_counts(lists) : integers(lists)), ...); }

  void addresses(Numbers numbers) {
    if (type_.origin().large) return large_counts(numbers);
    append(numbers, &Contents::addresses, seen_.addresses);
  }

  void integers(Numbers numbers) { append(numbers, &Contents::integers, seen_.integers); }
  void large_counts(Numbers numbers) { append(numbers, &Contents::large_counts, seen_.large_counts); }

  template <class Integer>
  void append(Numbers numbers, std::span<Integer> Contents::*array, Count& seen) {
    if (contents_ != nullptr) std::ranges::copy(numbers, (contents_->*array).begin() + seen);
    seen += std::ssize(numbers);
  }

  void datatypes(std::span<const Ref<const Datatype>> types) {
    seen_.datatypes = std::ssize(types);
    if (contents_ == nullptr) return;
    std::ranges::transform(types, contents_->datatypes.begin(), [](const Ref<const Datatype>& type) {
      if (type->is_permanent()) return handle_of(*type);
      type->add_user_handle();
      return hand_out(type);
    });
  }

  const Datatype& type_;
  const Contents* contents_;
  TypeEnvelope seen_;
};

}  // namespace

TypeEnvelope envelope_of(const Datatype& type) { return Decoder{type, nullptr}.decode(); }

void write_contents(const Datatype& type, const Contents& contents) { Decoder{type, &contents}.decode(); }

}  // namespace tessera
