// Lustre keeps POSIX's promises, so only the stripes need a component: it creates files with the striping
// hints, and tells the runtime how a file is striped.
#include <linux/limits.h>
#include <sys/xattr.h>
#include <tessera/fs.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <tessera/component.hpp>
#include <tessera/descriptor.hpp>
#include <tessera/text.hpp>

#include "layout.hpp"

namespace tessera::lustre {
namespace {

constexpr std::int64_t largest_stripe = 1 << 30;  // The limit of fs.h.

// Invalid values are ignored, as the standard asks.
std::optional<std::int64_t> hinted_number(const tessera_fs_file* file, const char* key, std::int64_t least) {
  const char* text = file->hint(file, key);
  if (text == nullptr) return std::nullopt;
  const std::optional<std::int64_t> number = plugin::to_integer(text);
  return number && *number >= least ? number : std::nullopt;
}

std::optional<PlainLayout> hinted_layout(const tessera_fs_file* file) {
  const std::optional<std::int64_t> unit = hinted_number(file, "striping_unit", 1);
  const std::optional<std::int64_t> factor = hinted_number(file, "striping_factor", -1);
  std::optional<std::int64_t> first = hinted_number(file, "start_iodevice", 0);
  if (!first) first = hinted_number(file, "romio_lustre_start_iodevice", 0);
  if (!unit && !factor && !first) return std::nullopt;

  PlainLayout layout;
  if (unit) {
    const std::int64_t granules = (std::min(*unit, largest_stripe) + stripe_granule - 1) / stripe_granule;
    layout.stripe_size = static_cast<std::uint32_t>(granules * stripe_granule);
  }
  if (factor)
    layout.stripe_count =
        *factor < 0 ? all_targets : static_cast<std::uint16_t>(std::min(*factor, most_stripes));
  if (first && *first < any_target) layout.first_target = static_cast<std::uint16_t>(*first);
  return layout;
}

int open_with_hints(const tessera_fs_file* file, int flags, int permissions) {
  std::optional<PlainLayout> layout = (flags & O_CREAT) != 0 ? hinted_layout(file) : std::nullopt;
  if (!layout) return open(file->path, flags, permissions);

  plugin::Descriptor created{open(file->path, flags | delay_layout, permissions)};
  if (!created) return -1;
  if (ioctl(created.get(), set_layout, &*layout) == 0) return created.release();
  if (errno == EEXIST || errno == EALREADY) {
    plugin::note("a file that exists keeps its stripes, whatever the hints say");
  } else {
    plugin::note("Lustre has refused the striping hints (%s), so a file has the default",
                 std::strerror(errno));
  }
  // A file with no layout cannot be written. An ordinary open gives it the folder's, unless the client can
  // reuse an open handle.
  created.close();
  return open(file->path, flags & ~O_EXCL, permissions);
}

// A file whose layout cannot be read is used like any other.
int find_stripes(tessera_fs_file* file) try {
  const auto attribute = std::make_unique_for_overwrite<char[]>(XATTR_SIZE_MAX);
  const ssize_t bytes = fgetxattr(file->descriptor, layout_attribute, attribute.get(), XATTR_SIZE_MAX);
  const std::optional<PlainLayout> layout =
      main_layout_in({attribute.get(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))});
  if (!layout || layout->stripe_size > largest_stripe) return 0;
  file->stripe_size = layout->stripe_size;
  // A part that has not been written yet may only ask for all targets.
  file->stripe_count = layout->stripe_count <= most_stripes ? layout->stripe_count : -1;
  return 0;
} catch (const std::bad_alloc&) {
  errno = ENOMEM;
  return -1;
}

constexpr tessera_fs table = [] {
  tessera_fs made{};
  made.size = sizeof made;
  made.serves = [](const char*, std::int64_t type) { return type == file_system_type ? 1 : 0; };
  made.open = open_with_hints;
  made.prepare = find_stripes;
  return made;
}();

}  // namespace
}  // namespace tessera::lustre

TESSERA_COMPONENT(.framework = "fs", .interface_version = TESSERA_FS_VERSION, .name = "lustre",
                  .description =
                      "Files on Lustre, with striping hints and aggregators that follow the stripes",
                  .priority = 50, .interface = &tessera::lustre::table)
