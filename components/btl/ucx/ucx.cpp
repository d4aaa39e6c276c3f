// Frames, puts and gets over UCX. Packets are active messages, and long messages tagged ones.
#include <ucp/api/ucp.h>

#include <tessera/foreign_library.hpp>
#include <tessera/packets/devices.hpp>
#include <tessera/packets/one_sided.hpp>
#include <tessera/packets/transport.hpp>

#include "devices.hpp"

namespace tessera::ucx {
namespace {

using namespace plugin;
using namespace plugin::packets;

const Param<Bytes> eager_limit{"eager_limit", 64_KiB, "Largest message sent before its receive is posted"};
const Param<Bytes> packet_size{
    "packet_size",
    8_KiB,
    "Short messages travel in packets of this size, which UCX should not have to cut",
    {.minimum = 256, .maximum = 1_MiB}};
const Param<Bytes> smallest_direct{"smallest_direct", 64_KiB,
                                   "Longer contiguous messages are not copied into packets"};

constexpr unsigned packet_handler = 0;

// UCX copies a packet at once if it has room, so those that wait are stuck until the next call of MPI.
constexpr std::size_t packets_under_way = 4;

struct Functions {
  ForeignLibrary library{"libucp.so.0"};
  TESSERA_IMPORT(ucp_am_send_nbx);
  TESSERA_IMPORT(ucp_atomic_op_nbx);
  TESSERA_IMPORT(ucp_cleanup);
  TESSERA_IMPORT(ucp_config_modify);
  TESSERA_IMPORT(ucp_config_print);
  TESSERA_IMPORT(ucp_config_read);
  TESSERA_IMPORT(ucp_config_release);
  TESSERA_IMPORT(ucp_context_print_info);
  TESSERA_IMPORT(ucp_context_query);
  TESSERA_IMPORT(ucp_dt_create_generic);
  TESSERA_IMPORT(ucp_ep_create);
  TESSERA_IMPORT(ucp_ep_flush_nbx);
  TESSERA_IMPORT(ucp_ep_rkey_unpack);
  TESSERA_IMPORT(ucp_get_nbx);
  TESSERA_IMPORT(ucp_init_version);
  TESSERA_IMPORT(ucp_mem_map);
  TESSERA_IMPORT(ucp_mem_unmap);
  TESSERA_IMPORT(ucp_put_nbx);
  TESSERA_IMPORT(ucp_request_free);
  TESSERA_IMPORT(ucp_rkey_buffer_release);
  TESSERA_IMPORT(ucp_rkey_destroy);
  TESSERA_IMPORT(ucp_rkey_pack);
  TESSERA_IMPORT(ucp_tag_recv_nbx);
  TESSERA_IMPORT(ucp_tag_send_nbx);
  TESSERA_IMPORT(ucp_worker_arm);
  TESSERA_IMPORT(ucp_worker_create);
  TESSERA_IMPORT(ucp_worker_get_address);
  TESSERA_IMPORT(ucp_worker_get_efd);
  TESSERA_IMPORT(ucp_worker_progress);
  TESSERA_IMPORT(ucp_worker_set_am_recv_handler);
  TESSERA_IMPORT(ucs_status_string);
};

constinit const Functions* ucx = nullptr;

void require(ucs_status_t status) {
  if (status != UCS_OK) throw Declined{ucx->ucs_status_string(status)};
}

// UCX tells its configuration and its devices only by printing them.
template <class Print>
std::string output_of(Print print) {
  char* text = nullptr;
  std::size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  print(stream);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owner{text, std::free};
  return {text, length};
}

// UCX's own TCP writes a put to any address that its sender names, and lets anybody connect. Returns whether
// it is now off without the user having listed what to use. The configuration includes UCX's own files.
bool turn_tcp_off(ucp_config_t* configuration) {
  const std::optional<std::string> transports = transports_without_tcp(output_of(
      [&](FILE* stream) { ucx->ucp_config_print(configuration, stream, "", UCS_CONFIG_PRINT_CONFIG); }));
  if (transports) require(ucx->ucp_config_modify(configuration, "TLS", transports->c_str()));
  return transports.has_value();
}

// UCX would warn of transports that the user has listed, if their module were left out.
bool names_cuda(const char* transports) {
  return transports != nullptr && std::string_view{transports}.find("cuda") != std::string_view::npos;
}

void finish(Transfer& transfer, ucs_status_t status) {
  transfer.finish(status == UCS_OK ? nullptr : ucx->ucs_status_string(status));
}

void on_completion(void* request, ucs_status_t status, void* transfer) {
  finish(*static_cast<Transfer*>(transfer), status);
  ucx->ucp_request_free(request);
}

struct MappedMemory {
  ucp_mem_h handle = nullptr;
  void* key = nullptr;
  ucs_memory_type_t type = UCS_MEMORY_TYPE_HOST;
};

ucp_request_param_t reporting_to(Transfer& transfer) {
  ucp_request_param_t parameters;  // UCX reads only what the mask names.
  parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
  parameters.cb.send = on_completion;
  parameters.user_data = &transfer;
  if (transfer.local != nullptr) {
    const auto& memory = *static_cast<const MappedMemory*>(transfer.local);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    parameters.memh = memory.handle;
    parameters.memory_type = memory.type;
  }
  transfer.state = Transfer::State::under_way;
  return parameters;
}

// UCX calls no callback for an operation that completes or fails at once.
void follow(Transfer& transfer, ucs_status_ptr_t outcome) {
  if (!UCS_PTR_IS_PTR(outcome)) finish(transfer, UCS_PTR_STATUS(outcome));
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer in link_to.
ucp_ep_h endpoint_of(Link link) { return reinterpret_cast<ucp_ep_h>(link); }

// A packet in two parts, which UCX copies into its own buffer through the calls below.
struct SplitPacket {
  Data head;
  Data tail;
};

std::size_t pack_split_packet(void* state, std::size_t offset, void* to, std::size_t most) {
  const SplitPacket& packet = *static_cast<const SplitPacket*>(state);
  std::size_t packed = 0;
  for (Data part : {packet.head, packet.tail}) {
    const std::size_t skipped = std::min(offset, part.size());
    const std::size_t bytes = std::min(most - packed, part.size() - skipped);
    std::memcpy(static_cast<std::byte*>(to) + packed, part.data() + skipped, bytes);
    offset -= skipped;
    packed += bytes;
  }
  return packed;
}

constexpr ucp_generic_dt_ops_t split_packet_calls{
    .start_pack = [](void*, const void* packet, std::size_t) { return const_cast<void*>(packet); },
    .start_unpack = nullptr,
    .packed_size =
        [](void* state) {
          const SplitPacket& packet = *static_cast<const SplitPacket*>(state);
          return packet.head.size() + packet.tail.size();
        },
    .pack = pack_split_packet,
    .unpack = nullptr,
    .finish = [](void*) {}};

class Worker final : public Fabric {
 public:
  explicit Worker(Receiver& receiver) : receiver_{receiver} {
    const std::vector<RdmaCard> cards = list_rdma_cards();
    std::vector<RdmaCard> suitable;
    std::ranges::copy_if(cards, std::back_inserter(suitable), is_suitable);
    if (this_component().requested == 0) {
      if (suitable.empty()) throw Declined{"no RDMA card here suits UCX"};
      if (are_all_down(suitable)) throw Declined{ports_are_down};
      // UCX 1.13 and 1.22 both fail assertions if that happens while they connect.
      if (job().tolerates_faults() != 0) throw Declined{"UCX may abort when a peer dies"};
    }

    // Merely loading UCX would install handlers for five signals, and patch munmap in the C library.
    const SignalHandlersKept handlers;
    EnvironmentDefaults defaults;
    defaults.add("UCX_ERROR_SIGNALS", "");
    defaults.add("UCX_DEBUG_SIGNO", "0");
    defaults.add("UCX_MEM_EVENTS", "no");
    defaults.add("UCX_WARN_UNUSED_ENV_VARS", "no");
    // Its cache of the kinds of memory would go stale without those patches.
    defaults.add("UCX_MEMTYPE_CACHE", "no");
    const bool wants_devices = wants_device_memory();
    if (!wants_devices && !names_cuda(std::getenv("UCX_TLS"))) defaults.add("UCX_MODULES", "^cuda");
    const std::string interfaces = interfaces_to_use(job().spans_hosts() != 0);
    if (cards.empty() && !interfaces.empty()) defaults.add("UCX_NET_DEVICES", interfaces.c_str());

    has_card_ = !cards.empty();
    has_atomics_ = windows_use(has_card_ && std::ranges::all_of(cards, has_all_atomics));
    ucx = &functions_.emplace();
    open_context(cards);
    takes_device_memory_ = wants_devices && knows_cuda();
    open_worker();
    require(ucx->ucp_dt_create_generic(&split_packet_calls, nullptr, &split_packet_type_));
  }

  Limits limits() const override {
    return {.packet_bytes = packet_size,
            .packets_under_way = packets_under_way,
            .eager_limit = eager_limit,
            .smallest_bulk = smallest_rendezvous(),
            .pins_memory = has_card_,
            .has_rendezvous = true,
            .serves_windows = windows_use(has_card_),
            .has_atomics = has_atomics_,
            .takes_device_memory = takes_device_memory_};
  }

  Data address() const override { return address_; }

  Link link_to(Data address) override {
    ucp_ep_params_t parameters{};
    parameters.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
    parameters.address = reinterpret_cast<const ucp_address_t*>(address.data());
    // Otherwise UCX always aborts when a peer dies. The operations that fail tell enough.
    if (job().tolerates_faults() != 0) {
      parameters.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
      parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
      parameters.err_handler.cb = [](void*, ucp_ep_h, ucs_status_t) {};
    }
    ucp_ep_h endpoint = nullptr;
    require(ucx->ucp_ep_create(worker_, &parameters, &endpoint));
    return reinterpret_cast<Link>(endpoint);
  }

  void send(Link link, Data packet, Transfer& transfer) override {
    ucp_request_param_t parameters = reporting_to(transfer);
    send_eagerly(link, packet.data(), packet.size(), parameters, transfer);
  }

  void send_with_tail(Link link, std::span<std::byte> packet, Data tail, Transfer& transfer) override {
    static_assert(sizeof(SplitPacket) <= sizeof transfer.scratch);
    auto* split = new (transfer.scratch) SplitPacket{packet.first(packet.size() - tail.size()), tail};
    ucp_request_param_t parameters = reporting_to(transfer);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    parameters.datatype = split_packet_type_;
    send_eagerly(link, split, 1, parameters, transfer);
    if (transfer.state == Transfer::State::done) return;
    copy_tail(packet, tail);
    split->tail = packet.last(tail.size());
  }

  void send_tagged(Link link, std::uint64_t tag, Data data, Transfer& transfer) override {
    const ucp_request_param_t parameters = reporting_to(transfer);
    follow(transfer, ucx->ucp_tag_send_nbx(endpoint_of(link), data.data(), data.size(), tag, &parameters));
  }

  void receive_tagged(std::uint64_t tag, std::span<std::byte> place, Transfer& transfer) override {
    ucp_request_param_t parameters = reporting_to(transfer);
    parameters.cb.recv = [](void* request, ucs_status_t status, const ucp_tag_recv_info_t*, void* context) {
      on_completion(request, status, context);
    };
    follow(transfer,
           ucx->ucp_tag_recv_nbx(worker_, place.data(), place.size(), tag, UINT64_MAX, &parameters));
  }

  Region register_memory(std::span<std::byte> memory, Permissions, Data& key) override {
    return map_memory(memory, UCS_MEMORY_TYPE_HOST, key);
  }

  Region register_device_memory(const tessera_memory& memory, Data& key) override {
    if (!is_of_cuda(memory.accelerator)) return nullptr;
    return map_memory({static_cast<std::byte*>(memory.start), memory.bytes}, UCS_MEMORY_TYPE_CUDA, key);
  }

  void deregister_memory(Region region) override {
    const std::unique_ptr<MappedMemory> registered{static_cast<MappedMemory*>(region)};
    ucx->ucp_rkey_buffer_release(registered->key);
    ucx->ucp_mem_unmap(context_, registered->handle);
  }

  RemoteRegion open_region(Link link, Data key) override {
    ucp_rkey_h region = nullptr;
    return ucx->ucp_ep_rkey_unpack(endpoint_of(link), key.data(), &region) == UCS_OK ? region : nullptr;
  }

  void close_region(RemoteRegion region) override { ucx->ucp_rkey_destroy(static_cast<ucp_rkey_h>(region)); }

  void put(Link link, RemoteRegion region, std::uint64_t address, Data data, Transfer& transfer) override {
    const ucp_request_param_t parameters = reporting_to(transfer);
    follow(transfer, ucx->ucp_put_nbx(endpoint_of(link), data.data(), data.size(), address,
                                      static_cast<ucp_rkey_h>(region), &parameters));
  }

  void flush(Link link, Transfer& transfer) override {
    const ucp_request_param_t parameters = reporting_to(transfer);
    follow(transfer, ucx->ucp_ep_flush_nbx(endpoint_of(link), &parameters));
  }

  void atomic(Link link, RemoteRegion region, std::uint64_t address, AtomicValues& values,
              Transfer& transfer) override {
    // In the order of btl.h.
    constexpr ucp_atomic_op_t operations[] = {UCP_ATOMIC_OP_ADD, UCP_ATOMIC_OP_AND,  UCP_ATOMIC_OP_OR,
                                              UCP_ATOMIC_OP_XOR, UCP_ATOMIC_OP_SWAP, UCP_ATOMIC_OP_CSWAP};
    ucp_request_param_t parameters = reporting_to(transfer);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    parameters.datatype = ucp_dt_make_contig(values.bytes);
    parameters.reply_buffer = &values.result;
    // A compare-and-swap takes its replacement from where the result will be.
    values.result = values.operand;
    const bool compares = values.operation == TESSERA_BTL_ATOMIC_COMPARE_AND_SWAP;
    follow(transfer, ucx->ucp_atomic_op_nbx(endpoint_of(link), operations[values.operation],
                                            compares ? &values.expected : &values.operand, 1, address,
                                            static_cast<ucp_rkey_h>(region), &parameters));
  }

  void get(Link link, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    const ucp_request_param_t parameters = reporting_to(transfer);
    follow(transfer, ucx->ucp_get_nbx(endpoint_of(link), place.data(), place.size(), address,
                                      static_cast<ucp_rkey_h>(region), &parameters));
  }

  bool progress() override { return ucx->ucp_worker_progress(worker_) != 0; }

  // A completion from before the arming raises no event, but the runtime polls once more.
  int prepare_to_sleep() override {
    const ucs_status_t status = ucx->ucp_worker_arm(worker_);
    return status == UCS_OK ? events_ : status == UCS_ERR_BUSY ? busy : cannot_wake;
  }

 private:
  // A lower threshold would also keep UCX from its fastest way with short packets.
  static std::size_t smallest_rendezvous() { return std::max<std::size_t>(smallest_direct, 8_KiB); }

  static void send_eagerly(Link link, const void* buffer, std::size_t count, ucp_request_param_t& parameters,
                           Transfer& transfer) {
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FLAG_FAST_CMPL;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    follow(transfer,
           ucx->ucp_am_send_nbx(endpoint_of(link), packet_handler, nullptr, 0, buffer, count, &parameters));
  }

  Region map_memory(std::span<std::byte> memory, ucs_memory_type_t type, Data& key) {
    ucp_mem_map_params_t parameters{};
    parameters.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                            UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE;
    parameters.address = memory.data();
    parameters.length = memory.size();
    parameters.memory_type = type;
    auto region = std::make_unique<MappedMemory>();
    region->type = type;
    if (ucx->ucp_mem_map(context_, &parameters, &region->handle) != UCS_OK) return nullptr;
    std::size_t key_bytes = 0;
    if (ucx->ucp_rkey_pack(context_, region->handle, &region->key, &key_bytes) != UCS_OK) {
      ucx->ucp_mem_unmap(context_, region->handle);
      return nullptr;
    }
    key = {static_cast<const std::byte*>(region->key), key_bytes};
    return region.release();
  }

  bool knows_cuda() const {
    ucp_context_attr_t attributes{};
    attributes.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
    const bool knows = ucx->ucp_context_query(context_, &attributes) == UCS_OK &&
                       (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) != 0;
    if (!knows) note("this UCX does not take the memory of GPUs");
    return knows;
  }

  void open_context(const std::vector<RdmaCard>& cards) {
    ucp_config_t* configuration = nullptr;
    require(ucx->ucp_config_read(nullptr, nullptr, &configuration));
    const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> owner{configuration,
                                                                       ucx->ucp_config_release};
    const bool needs_card = !cards.empty() && turn_tcp_off(configuration) && job().spans_hosts() != 0;
    // Every tagged message must wait for its receive, which may never come.
    require(
        ucx->ucp_config_modify(configuration, "RNDV_THRESH", std::to_string(smallest_rendezvous()).c_str()));
    ucp_params_t parameters{};
    parameters.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS;
    parameters.features = UCP_FEATURE_AM | UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
    if (has_atomics_) parameters.features |= UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64;
    parameters.estimated_num_eps = job().job_size();
    require(ucx->ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &parameters, configuration, &context_));
    if (!needs_card || drives_one_of(cards)) return;
    ucx->ucp_cleanup(context_);
    throw Declined{
        "UCX can use no RDMA card here; see \"rdma link\" and \"ucx_info -d\". Its own TCP is open to "
        "anybody, and is used only if UCX_TLS names it"};
  }

  // Its resources are named as in rc_verbs/mlx5_0:1.
  bool drives_one_of(const std::vector<RdmaCard>& cards) const {
    const std::string resources =
        output_of([&](FILE* stream) { ucx->ucp_context_print_info(context_, stream); });
    return std::ranges::any_of(cards, [&](const RdmaCard& card) {
      return resources.find('/' + card.name + ':') != std::string::npos;
    });
  }

  void open_worker() {
    ucp_worker_params_t parameters{};
    parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
    parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;
    require(ucx->ucp_worker_create(context_, &parameters, &worker_));
    require(ucx->ucp_worker_get_efd(worker_, &events_));

    ucp_am_handler_param_t handler{};
    handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                         UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS;
    handler.id = packet_handler;
    handler.flags = UCP_AM_FLAG_WHOLE_MSG;
    handler.cb = on_message;
    handler.arg = &receiver_;
    require(ucx->ucp_worker_set_am_recv_handler(worker_, &handler));

    ucp_address_t* address = nullptr;
    std::size_t bytes = 0;
    require(ucx->ucp_worker_get_address(worker_, &address, &bytes));
    address_ = {reinterpret_cast<const std::byte*>(address), bytes};
  }

  static ucs_status_t on_message(void* receiver, const void*, std::size_t, void* data, std::size_t bytes,
                                 const ucp_am_recv_param_t* parameters) noexcept {
    // No rank sends by rendezvous, and with that `data` would not be the message.
    if ((parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) == 0)
      static_cast<Receiver*>(receiver)->on_packet({static_cast<const std::byte*>(data), bytes});
    return UCS_OK;
  }

  Receiver& receiver_;
  std::optional<Functions> functions_;
  ucp_context_h context_ = nullptr;
  ucp_worker_h worker_ = nullptr;
  ucp_datatype_t split_packet_type_ = 0;
  bool has_card_ = false;
  bool has_atomics_ = false;
  bool takes_device_memory_ = false;
  int events_ = -1;
  Data address_;
};

constexpr tessera_btl table = btl_table<Transport<Worker>>(TESSERA_BTL_RDMA | TESSERA_BTL_OTHER_JOBS);

}  // namespace
}  // namespace tessera::ucx

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "ucx",
                  .description = "Messages between hosts, over UCX", .priority = 60,
                  .interface = &tessera::ucx::table, .needed_when = "remote_peers and path:/dev/infiniband")
