// MPI_T while MPI runs, and what the library tells of its ABI, the hardware and kinds of memory.
#include <algorithm>

#include "support/files.hpp"

namespace {

class Tools : public testing::Test {
 protected:
  Tools() {
    int provided = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session);
  }
  ~Tools() override { MPI_T_finalize(); }

  MPI_T_pvar_handle measure(const char* name, int variable_class) const {
    int index = -1;
    int count = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    EXPECT_EQ(MPI_T_pvar_get_index(name, variable_class, &index), MPI_SUCCESS);
    EXPECT_EQ(MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &count), MPI_SUCCESS);
    return handle;
  }

  int read(MPI_T_pvar_handle handle) const {
    unsigned long long value = 0;
    EXPECT_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return static_cast<int>(value);
  }

  static void send_to_self_early(int messages) {
    int data[3] = {};
    for (int tag = 0; tag < messages; ++tag) MPI_Send(data, 3, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Probe(0, messages - 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    for (int tag = 0; tag < messages; ++tag)
      MPI_Recv(data, 3, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
};

TEST_F(Tools, AVariableThatIsFirstAskedForAfterStartUpIsReadOnly) {
  int index = -1;
  int scope = -1;
  ASSERT_EQ(MPI_T_cvar_get_index("btl_sm_eager_limit", &index), MPI_SUCCESS);
  MPI_T_cvar_get_info(index, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &scope);
  EXPECT_EQ(scope, MPI_T_SCOPE_READONLY);
}

TEST_F(Tools, CountOnlyWhileStarted) {
  MPI_T_pvar_handle bytes = measure("btl_self_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
  MPI_T_pvar_handle messages = measure("btl_self_messages_received", MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_handle peak = measure("mpi_unexpected_messages_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK);
  send_to_self_early(100);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  send_to_self_early(20);
  MPI_T_pvar_stop(session, bytes);
  send_to_self_early(1);
  EXPECT_TRUE(same({read(bytes), read(messages)}, {240, 21}));
  EXPECT_TRUE(read(peak) >= 20 && read(peak) < 100);
  MPI_T_pvar_reset(session, messages);
  EXPECT_TRUE(same({read(bytes), read(messages)}, {240, 0}));
}

TEST_F(Tools, SeeTheDepthOfAQueueButCannotChangeIt) {
  MPI_T_pvar_handle posted = measure("mpi_posted_receives", MPI_T_PVAR_CLASS_LEVEL);
  const int before = read(posted);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  EXPECT_EQ(read(posted), before + 1);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(read(posted), before);
  EXPECT_EQ(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
  EXPECT_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
  EXPECT_EQ(MPI_T_pvar_reset(session, MPI_T_PVAR_HANDLE_NULL), MPI_T_ERR_INVALID_HANDLE);
  EXPECT_EQ(MPI_T_pvar_reset(MPI_T_PVAR_SESSION_NULL, posted), MPI_T_ERR_INVALID_SESSION);
}

TEST_F(Tools, HearOfUnexpectedMessagesUntilTheyFreeTheirRegistration) {
  const auto on_event = [](MPI_T_event_instance event, MPI_T_event_registration, MPI_T_cb_safety, void* log) {
    MPI_Count elements[3] = {};
    MPI_T_event_copy(event, elements);
    static_cast<Ints*>(log)->insert(static_cast<Ints*>(log)->end(), elements, elements + 3);
  };
  const auto on_free = [](MPI_T_event_registration, MPI_T_cb_safety, void* log) {
    static_cast<Ints*>(log)->push_back(-1);
  };
  int index = -1;
  Ints log;
  MPI_T_event_registration registration = nullptr;
  MPI_T_event_get_index("mpi_unexpected_message", &index);
  MPI_T_event_handle_alloc(index, nullptr, MPI_INFO_NULL, &registration);
  MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, &log, on_event);
  send_to_self_early(2);
  EXPECT_TRUE(same(log, {0, 0, 12, 0, 1, 12}));
  MPI_T_event_handle_free(registration, &log, on_free);
  send_to_self_early(1);
  EXPECT_TRUE(same(log, {0, 0, 12, 0, 1, 12, -1}));
}

TEST_F(Tools, FindAComponentsVariablesInItsFrameworksCategory) {
  int framework = -1;
  int component = -1;
  int variable = -1;
  MPI_T_category_get_index("btl", &framework);
  MPI_T_category_get_index("btl_tcp", &component);
  ASSERT_EQ(MPI_T_cvar_get_index("btl_tcp_eager_limit", &variable), MPI_SUCCESS);
  Ints members(100, -2);
  MPI_T_category_get_categories(framework, 100, members.data());
  EXPECT_EQ(std::ranges::count(members, component), 1);
  MPI_T_category_get_cvars(component, 100, members.data());
  EXPECT_EQ(std::ranges::count(members, variable), 1);
}

TEST(Abi, TellsItsSizesAndTakesFortransBooleansOnce) {
  const ErrorsReturn errors_return;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Abi_get_info(&info);
  EXPECT_EQ(take_value(info, "mpi_count_size"), "8");
  EXPECT_TRUE(refused(MPI_Abi_set_fortran_info(OwnedInfo{"mpi_integer_size", "8"}), MPI_ERR_ABI));
  MPI_Abi_get_fortran_info(&info);
  EXPECT_EQ(info, MPI_INFO_NULL);

  int given[] = {1, 0};
  Ints got = blank(3);
  EXPECT_EQ(MPI_Abi_set_fortran_booleans(4, &given[0], &given[1]), MPI_SUCCESS);
  EXPECT_TRUE(refused(MPI_Abi_set_fortran_booleans(4, &given[1], &given[0]), MPI_ERR_ABI));
  MPI_Abi_get_fortran_booleans(4, got.data(), &got[1], &got[2]);
  EXPECT_TRUE(same(got, {1, 0, 1}));
}

TEST(HardwareResources, GuideASplitExactlyWhereTheProcessIsWithinOne) {
  for (const char* type : {"hwloc://Machine", "hwloc://NUMANode", "hwloc://Core"}) {
    MPI_Info resources = MPI_INFO_NULL;
    MPI_Get_hw_resource_info(&resources);
    OwnedComm part;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, OwnedInfo{"mpi_hw_resource_type", type},
                        part.out());
    EXPECT_EQ(take_value(resources, type), part.is_null() ? "false" : "true");
  }
}

TEST(OptInMemoryKindsAtLaunch, AreShownAsAskedForAndGrantedWhereSupported) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_dup(MPI_INFO_ENV, &info);
  EXPECT_EQ(take_value(info, "mpi_memory_alloc_kinds"), "cuda,mpi:win_allocate");
  MPI_Comm_get_info(MPI_COMM_WORLD, &info);
  EXPECT_EQ(take_value(info, "mpi_memory_alloc_kinds"), "mpi,system,mpi:win_allocate");
}

TEST(MemoryKinds, OfASessionReachItsCommunicators) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(OwnedInfo{"mpi_memory_alloc_kinds", "cuda,mpi:alloc_mem"}, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Comm comm = MPI_COMM_NULL;
  open_session_world(session, &comm);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(comm, &info);
  EXPECT_EQ(take_value(info, "mpi_memory_alloc_kinds"), "mpi,system,mpi:alloc_mem");
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

TEST(MemoryKinds, AreAssertedOnlyIfAllAreSupported) {
  const char* key = "mpi_assert_memory_alloc_kinds";
  for (const auto& [asserted, kept] : {std::pair{"system", "system"}, {"system,cuda", ""}}) {
    const OwnedInfo hint{key, asserted};
    MPI_Info info = MPI_INFO_NULL;
    OwnedComm comm;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, hint, comm.out());
    MPI_Comm_get_info(comm, &info);
    EXPECT_EQ(take_value(info, key), kept);

    const ScratchFile file;
    file.hint(key, asserted);
    MPI_File_get_info(file, &info);
    EXPECT_EQ(take_value(info, key), kept);

    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create_dynamic(hint, MPI_COMM_WORLD, &window);
    MPI_Win_get_info(window, &info);
    EXPECT_EQ(take_value(info, key), kept);
    MPI_Win_free(&window);
  }
}

}  // namespace
