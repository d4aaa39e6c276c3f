// The part of Lustre's kernel interface that describes how a file is striped. It is stable, and declaring it
// here spares the build Lustre's headers, and the ranks its library.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace tessera::lustre {

inline constexpr std::int64_t file_system_type = 0x0BD00BD0;  // LL_SUPER_MAGIC

// O_LOV_DELAY_CREATE: open(2) gives a new file no layout, so that `set_layout` can.
inline constexpr int delay_layout = O_NOCTTY | FASYNC;
inline constexpr unsigned long set_layout = _IOW('f', 154, long);  // LL_IOC_LOV_SETSTRIPE
inline constexpr const char* layout_attribute = "lustre.lov";

inline constexpr std::int64_t stripe_granule = 64 << 10;
inline constexpr std::int64_t most_stripes = 2000;
inline constexpr std::uint16_t all_targets = 0xffff;
inline constexpr std::uint16_t any_target = 0xffff;

// lov_user_md_v1, with which the layouts that name a pool or targets begin too. 0 asks for the default.
struct PlainLayout {
  static constexpr std::uint32_t version_1 = 0x0BD10BD0;
  static constexpr std::uint32_t with_pool = 0x0BD30BD0;
  static constexpr std::uint32_t with_targets = 0x0BD50BD0;
  static constexpr std::uint32_t on_metadata_server = 0x100;  // A bit of the pattern.

  std::uint32_t magic = version_1;
  std::uint32_t pattern = 0;
  std::uint64_t object[2] = {};
  std::uint32_t stripe_size = 0;
  std::uint16_t stripe_count = 0;
  std::uint16_t first_target = any_target;
};

// lov_comp_md_v1. Its entries follow: each part of the file, or each mirror, has a plain layout of its own.
struct CompositeLayout {
  static constexpr std::uint32_t version_1 = 0x0BD60BD0;

  std::uint32_t magic;
  std::uint32_t size;
  std::uint32_t generation;
  std::uint16_t flags;
  std::uint16_t entry_count;
  std::uint64_t unused[2];
};

// lov_comp_md_entry_v1.
struct LayoutEntry {
  // The flags of an entry that only reserves room, and of one that holds parity.
  static constexpr std::uint32_t holds_no_data = 0x40 | 0x80;

  std::uint32_t id;
  std::uint32_t flags;
  std::uint64_t extent[2];
  std::uint32_t offset;  // Of its plain layout, in the attribute.
  std::uint32_t size;
  std::uint64_t unused[2];
};

static_assert(sizeof(PlainLayout) == 32 && sizeof(CompositeLayout) == 32 && sizeof(LayoutEntry) == 48);

template <class Part>
std::optional<Part> part_at(std::string_view attribute, std::size_t offset) {
  if (offset + sizeof(Part) > attribute.size()) return std::nullopt;
  Part part;
  std::memcpy(&part, &attribute[offset], sizeof part);
  return part;
}

inline std::optional<PlainLayout> striped_layout_at(std::string_view attribute, std::size_t offset) {
  const std::optional<PlainLayout> layout = part_at<PlainLayout>(attribute, offset);
  if (!layout || (layout->pattern & PlainLayout::on_metadata_server) != 0) return std::nullopt;
  const bool is_plain = layout->magic == PlainLayout::version_1 || layout->magic == PlainLayout::with_pool ||
                        layout->magic == PlainLayout::with_targets;
  return is_plain ? layout : std::nullopt;
}

// Of a composite layout this is the last striped part, which holds the bulk of a large file.
inline std::optional<PlainLayout> main_layout_in(std::string_view attribute) {
  const std::optional<CompositeLayout> composite = part_at<CompositeLayout>(attribute, 0);
  if (!composite || composite->magic != CompositeLayout::version_1) return striped_layout_at(attribute, 0);
  for (std::size_t index = composite->entry_count; index-- > 0;) {
    const auto entry = part_at<LayoutEntry>(attribute, sizeof(CompositeLayout) + index * sizeof(LayoutEntry));
    if (!entry || (entry->flags & LayoutEntry::holds_no_data) != 0) continue;
    if (const std::optional<PlainLayout> layout = striped_layout_at(attribute, entry->offset)) return layout;
  }
  return std::nullopt;
}

}  // namespace tessera::lustre
