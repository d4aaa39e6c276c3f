#include <fmt/core.h>

#include "losses.hpp"
#include "page_assets.hpp"
#include "views.hpp"

namespace tessera::profile {
namespace {

constexpr std::size_t most_losses_on_page = 3;
constexpr std::size_t most_sites_on_page = 100;

// For every text that comes from the program: the names of its functions, files and communicators.
std::string escaped(const std::string& with_marks) {
  std::string html;
  for (const char letter : std::string_view{plugin::hook_services().name_sites(with_marks.c_str())}) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string section(std::string_view heading, std::string_view note, std::string_view body) {
  return fmt::format("<section><h2>{}</h2><p>{}</p>{}</section>\n", heading, note, body);
}

std::string list_of_losses(const Profile& profile) {
  std::string cards;
  for (const Loss& loss : largest_losses(profile, most_losses_on_page)) {
    cards += fmt::format(R"(<section class="loss"><h2>{}</h2><strong>{:.0f}%</strong> of the run)"
                         "<p>The ranks have waited {} in all at <code>{}</code>; {}.</p></section>\n",
                         loss.cause, percent(loss.time, profile.elapsed()), seconds_text(loss.time),
                         escaped(loss.where), escaped(loss.whom));
  }
  if (cards.empty())
    return section("No rank holds the others up",
                   "No call has waited for a late rank for as much as 1% of the run.", "");
  return "<div class=\"row\">" + cards + "</div>";
}

std::string number_cell(std::int64_t value, std::string_view text) {
  return fmt::format(R"(<td data-value="{}">{}</td>)", value, text);
}
std::string seconds_cell(Nanoseconds time) { return number_cell(time, fmt::format("{:.4f}", seconds(time))); }

std::string sites(const Profile& profile) {
  std::string html = "<table><thead><tr>";
  for (const std::string_view heading :
       {"Call", "Site", "Communicator", "Calls", "Bytes", "Seconds", "Late peers", "Most on a rank"})
    html += fmt::format("<th{}><button>{}</button></th>",
                        heading == "Seconds" ? R"( aria-sort="descending")" : "", heading);
  html += "</tr></thead><tbody>\n";
  for (std::size_t rows = 0; const auto& [site, figures] : profile.sites_by_time()) {
    if (++rows > most_sites_on_page) break;
    const Usage& usage = figures.usage;
    html += fmt::format("<tr><td>{}</td><td><code>{}</code></td><td>{}</td>{}{}{}{}{}</tr>\n",
                        escaped(site.function), escaped(site.mark), escaped(figures.communicator),
                        number_cell(usage.calls, std::to_string(usage.calls)),
                        number_cell(usage.bytes, bytes_text(usage.bytes)), seconds_cell(usage.time),
                        seconds_cell(figures.waiting[late_sender].time + figures.waiting[late_receiver].time),
                        seconds_cell(usage.most.time));
  }
  return html + "</tbody></table>";
}

std::string note_on_traffic(const Profile& profile) {
  if (profile.largest_flows.empty())
    return "The program has sent no message of its own; collectives do not count here.";
  const Flow& flow = profile.largest_flows.front();
  return fmt::format(
      "Each row is a sender; two shades darker is ten times as much. The most is {}, from rank {} to rank "
      "{}.",
      bytes_text(flow.bytes), flow.from, flow.to);
}

}  // namespace

std::string as_page(const Profile& profile) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n"
      R"(<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">)"
      "<title>MPI profile of {0}</title><style>{1}</style></head><body>\n"
      "<h1>MPI profile of {0}</h1><p>{2:.3f} s per rank, {3:.0f}% of it in MPI. Measured by Tessera.</p>\n",
      whose(profile), page_style, seconds(profile.elapsed() / std::ssize(profile.ranks)),
      percent(profile.total.time, profile.elapsed()));
  html += list_of_losses(profile);
  html += section("Time by rank",
                  R"(<span class="key own"></span>the program's own work<span class="key mpi"></span>in MPI)"
                  R"(<span class="key late"></span>in MPI, waiting for a late sender or receiver)",
                  chart_of_ranks(profile));
  html += section("Timeline",
                  "Each row is a rank, or a band of them, from its MPI_Init on. The darker, the more of that "
                  "moment it has spent in MPI.",
                  chart_of_timeline(profile));
  html += "<div class=\"row\">" +
          section("Who sends to whom", note_on_traffic(profile), chart_of_traffic(profile)) +
          section("Message sizes",
                  "Messages and one-sided operations, without those of collectives. Each row reaches up to "
                  "twice its size.",
                  chart_of_sizes(profile)) +
          "</div>";
  html += section("Call sites", "Sums over all ranks. Click a heading to sort by it.", sites(profile));
  return html + fmt::format("<script>{}</script></body></html>\n", page_script);
}

}  // namespace tessera::profile
