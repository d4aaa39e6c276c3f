#include "engine/objects/datatype/loop.hpp"

#include <algorithm>

namespace tessera {
namespace {

using enum Loop::Kind;

Layout layout_of(Loop loop, Count displacement) {
  return {std::make_shared<const Loop>(std::move(loop)), displacement};
}

Layout run_of(Count size, Count displacement) { return layout_of({.kind = run, .size = size}, displacement); }

Layout repeat(const Layout& body, Count count, Count stride) {
  if (count == 1) return body;
  const Loop& inner = *body.loop;
  const Count size = count * inner.size;
  if (inner.kind == run && inner.size == stride) return run_of(size, body.displacement);

  Repetition repetition{body.loop, count, stride};
  if (inner.kind == strided && Int128{inner.repetition.count} * inner.repetition.stride == stride)
    repetition = {inner.repetition.body, count * inner.repetition.count, inner.repetition.stride};
  return layout_of({.kind = strided, .size = size, .repetition = std::move(repetition)}, body.displacement);
}

// How many of the steps from one number to the next are `step`.
Count steps_of(Count step, const std::vector<Count>& numbers) {
  Count found = 0;
  for (std::size_t place = 1; place < numbers.size(); ++place)
    found += numbers[place] - numbers[place - 1] == step;
  return found;
}

bool is_evenly_spaced(const std::vector<Count>& numbers) {
  return numbers.size() < 3 || steps_of(numbers[1] - numbers[0], numbers) == std::ssize(numbers) - 1;
}

Layout place(Layout body, std::vector<Count> displacements) {
  const Count count = std::ssize(displacements);
  if (is_evenly_spaced(displacements)) {
    body.displacement += displacements[0];
    return repeat(body, count, count > 1 ? displacements[1] - displacements[0] : 0);
  }
  return layout_of({.kind = indexed,
                    .size = count * body.loop->size,
                    .repetition = {body.loop, count},
                    .displacements = std::move(displacements)},
                   body.displacement);
}

// Collects blocks that differ, and finds the simplest loop that they allow.
class SequenceBuilder {
 public:
  SequenceBuilder() { loop_.offsets.push_back(0); }

  void add(const Datatype& type, Count length, Count displacement) {
    if (length == 0 || type.size == 0) return;
    if (type.contiguous || (length == 1 && type.is_dense()))
      return add_run(displacement + type.true_lower_bound, length * type.size);
    const Layout& item = type.layout();
    loop_.parts.resize(loop_.displacements.size());
    loop_.parts.push_back({item.loop, length, type.extent});
    append(displacement + item.displacement, length * type.size);
    end_of_run_.reset();
  }

  Layout finish() {
    loop_.size = loop_.offsets.back();
    if (loop_.parts.empty()) {
      if (is_evenly_spaced(loop_.offsets))
        return place(run_of(loop_.offsets[1], 0), std::move(loop_.displacements));
      loop_.kind = runs;
    } else if (loop_.displacements.size() == 1) {
      const Repetition& only = loop_.parts[0];
      return repeat({only.body, loop_.displacements[0]}, only.count, only.stride);
    } else {
      loop_.parts.resize(loop_.displacements.size());
    }
    return layout_of(std::move(loop_), 0);
  }

 private:
  void add_run(Count displacement, Count size) {
    if (end_of_run_ == displacement)
      loop_.offsets.back() += size;
    else
      append(displacement, size);
    end_of_run_ = displacement + size;
  }

  void append(Count displacement, Count size) {
    loop_.displacements.push_back(displacement);
    loop_.offsets.push_back(loop_.offsets.back() + size);
  }

  Loop loop_{.kind = sequence};
  std::optional<Count> end_of_run_;
};

[[gnu::noinline]] Layout compile_sequence(const Blocks& blocks) {
  SequenceBuilder builder;
  for (Count block = 0; block < blocks.count; ++block)
    if (blocks.length(block) != 0)
      builder.add(blocks.type(block), blocks.length(block), blocks.byte_displacement(block));
  return builder.finish();
}

bool are_alike(const Blocks& blocks) {
  return std::ranges::all_of(blocks.lengths, [&](Count length) { return length == blocks.lengths[0]; }) &&
         std::ranges::all_of(blocks.types, [&](const auto& type) { return type.get() == &blocks.type(0); });
}

[[gnu::noinline]] Layout compile_alike(const Blocks& blocks) {
  const Datatype& type = blocks.type(0);
  Layout block = repeat(type.layout(), blocks.length(0), type.extent);
  if (blocks.displacements.empty()) {
    block.displacement += blocks.byte_displacement(0);
    return blocks.count == 1 ? block : repeat(block, blocks.count, blocks.stride * blocks.unit);
  }

  std::vector<Count> displacements = blocks.displacements;
  for (Count& displacement : displacements) displacement *= blocks.unit;

  // Merging trades a fixed-width kernel for runs of varying length, which pays once most of them merge.
  if (block.loop->kind == run && steps_of(block.loop->size, displacements) > blocks.count / 4 * 3)
    return compile_sequence(blocks);
  return place(block, std::move(displacements));
}

}  // namespace

Layout compile(const Datatype& type) {
  if (type.is_dense()) return run_of(type.size, type.true_lower_bound);
  const Blocks& blocks = type.blocks();
  // Recursing from here, and not from the builders, keeps the frames of a deep type small.
  for (const auto& part : blocks.types)
    if (!part->is_dense()) part->layout();
  return are_alike(blocks) ? compile_alike(blocks) : compile_sequence(blocks);
}

}  // namespace tessera
