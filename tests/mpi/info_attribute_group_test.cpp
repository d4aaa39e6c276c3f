// Info objects, the attributes of datatypes, and groups, through the API.
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "support/support.hpp"

namespace {

class Objects : public testing::Test {
  ErrorsReturn errors_return_;
};

using InfoObjects = Objects;
using Groups = Objects;

std::string value_of(MPI_Info info, const char* key) {
  char value[MPI_MAX_INFO_VAL + 1] = "absent";
  int room = sizeof value, found = 0;
  MPI_Info_get_string(info, key, &room, value, &found);
  return value;
}

std::string keys_of(MPI_Info info) {
  std::string keys;
  int count = 0;
  MPI_Info_get_nkeys(info, &count);
  for (int place = 0; place < count; ++place) {
    char key[MPI_MAX_INFO_KEY];
    MPI_Info_get_nthkey(info, place, key);
    keys += key;
  }
  return keys;
}

TEST_F(InfoObjects, KeepTheirKeysInOrderAndApartFromTheirDuplicates) {
  MPI_Info info = MPI_INFO_NULL, duplicate = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const char* key : {"c", "a", "b"}) MPI_Info_set(info, key, "old");
  MPI_Info_dup(info, &duplicate);
  MPI_Info_set(info, "c", "new");
  MPI_Info_delete(info, "a");
  EXPECT_EQ(keys_of(info), "cb");
  EXPECT_EQ(value_of(info, "c"), "new");
  EXPECT_EQ(keys_of(duplicate), "cab");
  EXPECT_EQ(value_of(duplicate, "c"), "old");
  MPI_Info_free(&info);
  MPI_Info_free(&duplicate);
}

TEST_F(InfoObjects, CutValuesToTheUsersBuffer) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "key", "abcdef");
  char value[] = "#######";
  int length = 0, found = 0;
  MPI_Info_get_string(info, "key", &length, nullptr, &found);
  EXPECT_EQ(length, 7);
  length = 4;
  MPI_Info_get_string(info, "key", &length, value, &found);
  EXPECT_EQ(std::string(value, 7), std::string("abc\0###", 7));
  MPI_Info_get(info, "key", 4, value, &found);
  EXPECT_EQ(std::string(value, 7), std::string("abcd\0##", 7));
  MPI_Info_get_valuelen(info, "key", &length, &found);
  EXPECT_EQ(length, 6);
  MPI_Info_free(&info);
}

TEST_F(InfoObjects, RefuseBadKeysAndValues) {
  MPI_Info info = MPI_INFO_ENV;
  EXPECT_EQ(class_of(MPI_Info_free(&info)), MPI_ERR_INFO);
  MPI_Info_create(&info);
  char key[MPI_MAX_INFO_KEY];
  EXPECT_EQ(class_of(MPI_Info_set(info, "", "value")), MPI_ERR_INFO_KEY);
  EXPECT_EQ(class_of(MPI_Info_set(info, std::string(MPI_MAX_INFO_KEY, 'k').c_str(), "value")),
            MPI_ERR_INFO_KEY);
  EXPECT_EQ(class_of(MPI_Info_set(info, "key", std::string(MPI_MAX_INFO_VAL + 1, 'v').c_str())),
            MPI_ERR_INFO_VALUE);
  EXPECT_EQ(class_of(MPI_Info_delete(info, "key")), MPI_ERR_INFO_NOKEY);
  EXPECT_EQ(class_of(MPI_Info_get_nthkey(info, 0, key)), MPI_ERR_ARG);
  MPI_Info_free(&info);
}

TEST_F(InfoObjects, DescribeTheEnvironment) {
  char command[] = "solver", first[] = "-n", second[] = "5";
  char* arguments[] = {command, first, second};
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create_env(3, arguments, &info);
  EXPECT_EQ(value_of(info, "command"), "solver");
  EXPECT_EQ(value_of(info, "argv"), "-n 5");
  EXPECT_EQ(value_of(info, "wdir"), value_of(MPI_INFO_ENV, "wdir"));
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT_EQ(value_of(MPI_INFO_ENV, "maxprocs"), std::to_string(size));
  EXPECT_NE(value_of(info, "maxprocs"), std::to_string(size)) << "it would be missing before MPI_Init";
  EXPECT_EQ(value_of(MPI_INFO_ENV, "command"), program_invocation_name);
  MPI_Info_free(&info);
}

TEST_F(InfoObjects, WorkInAnyThreadAtAnyLevel) {
  const auto churn = [](const char* value) {
    std::vector<MPI_Info> infos(500);
    for (MPI_Info& info : infos) {
      MPI_Info_create(&info);
      MPI_Info_set(info, "owner", value);
    }
    for (MPI_Info& info : infos) {
      EXPECT_EQ(value_of(MPI_Info_fromint(MPI_Info_toint(info)), "owner"), value);
      MPI_Info_free(&info);
    }
  };
  const std::jthread other{churn, "other"};
  churn("main");
}

// Its keys' values are strings, and their callbacks record what they see.
class TypeAttributes : public Objects {
 protected:
  void SetUp() override {
    Objects::SetUp();
    MPI_Type_dup(MPI_INT, &type);
  }

  int key_with(const char* value, MPI_Type_copy_attr_function* copy = MPI_TYPE_DUP_FN) {
    const auto erase = [](MPI_Datatype, int, void* leaving, void* state) {
      auto& self = *static_cast<TypeAttributes*>(state);
      self.deleted += static_cast<const char*>(leaving);
      return self.on_delete();
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Type_create_keyval(copy, erase, &key, this);
    MPI_Type_set_attr(type, key, const_cast<char*>(value));
    return key;
  }

  static std::string get(MPI_Datatype owner, int key) {
    const char* value = "absent";
    int found = 0;
    EXPECT_EQ(MPI_Type_get_attr(owner, key, &value, &found), MPI_SUCCESS);
    return value;
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::string deleted;
  std::function<int()> on_delete = [] { return MPI_SUCCESS; };
};

TEST_F(TypeAttributes, AreDeletedWhenReplacedAndThenNewestFirst) {
  const int first = key_with("a");
  key_with("b");
  key_with("c");
  MPI_Type_set_attr(type, first, const_cast<char*>("d"));
  MPI_Type_free(&type);
  EXPECT_EQ(deleted, "adcb");
}

TEST_F(TypeAttributes, AreCopiedAsTheirKeysSay) {
  const auto rename = [](MPI_Datatype, int, void*, void*, void* copy, int* keep) {
    *static_cast<const char**>(copy) = "renamed";
    *keep = 1;
    return MPI_SUCCESS;
  };
  const int keys[] = {key_with("a"), key_with("b", MPI_TYPE_NULL_COPY_FN), key_with("c", rename)};
  MPI_Datatype duplicate = MPI_DATATYPE_NULL;
  MPI_Type_dup(type, &duplicate);
  EXPECT_EQ(get(duplicate, keys[0]), "a");
  EXPECT_EQ(get(duplicate, keys[1]), "absent");
  EXPECT_EQ(get(duplicate, keys[2]), "renamed");
  MPI_Type_free(&duplicate);
  MPI_Type_free(&type);
}

TEST_F(TypeAttributes, WhoseCopyFailsUndoTheDuplicate) {
  key_with("a");
  key_with("b", [](MPI_Datatype, int, void*, void*, void*, int*) { return MPI_ERR_NO_MEM; });
  MPI_Datatype duplicate = MPI_INT;
  EXPECT_EQ(class_of(MPI_Type_dup(type, &duplicate)), MPI_ERR_NO_MEM);
  EXPECT_EQ(duplicate, MPI_DATATYPE_NULL);
  EXPECT_EQ(deleted, "a");
  MPI_Type_free(&type);
}

TEST_F(TypeAttributes, WhoseDeletionFailsStayAndKeepTheirType) {
  const int key = key_with("a");
  on_delete = [] { return -7; };
  EXPECT_EQ(class_of(MPI_Type_free(&type)), MPI_ERR_OTHER);
  EXPECT_EQ(get(type, key), "a");
  on_delete = [] { return MPI_SUCCESS; };
  EXPECT_EQ(MPI_Type_free(&type), MPI_SUCCESS);
}

TEST_F(TypeAttributes, MayBeDeletedByEachOthersCallbacks) {
  const int keys[] = {key_with("a"), key_with("b"), key_with("c")};
  on_delete = [&] {
    for (const int key : keys) MPI_Type_delete_attr(type, key);
    return MPI_SUCCESS;
  };
  EXPECT_EQ(MPI_Type_free(&type), MPI_SUCCESS);
  EXPECT_EQ(deleted, "cab");
}

TEST_F(TypeAttributes, OutliveTheirFreedKey) {
  const int key = key_with("a");
  int freed = key;
  MPI_Type_free_keyval(&freed);
  EXPECT_EQ(freed, MPI_KEYVAL_INVALID);
  EXPECT_EQ(get(type, key), "a");
  EXPECT_EQ(class_of(MPI_Type_set_attr(type, key, nullptr)), MPI_ERR_KEYVAL);
  EXPECT_EQ(MPI_Type_delete_attr(type, key), MPI_SUCCESS);
  EXPECT_EQ(class_of(MPI_Type_delete_attr(type, key)), MPI_ERR_KEYVAL);
  MPI_Type_free(&type);
}

TEST_F(TypeAttributes, OutliveAHandleFromDecoding) {
  key_with("a");
  MPI_Datatype outer = MPI_DATATYPE_NULL, decoded = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, type, &outer);
  int count = 0;
  MPI_Type_get_contents(outer, 1, 0, 1, &count, nullptr, &decoded);
  MPI_Type_free(&decoded);
  EXPECT_EQ(deleted, "");
  MPI_Type_free(&type);
  EXPECT_EQ(deleted, "a");
  MPI_Type_free(&outer);
}

TEST_F(TypeAttributes, RefuseKeysOfOtherKinds) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  for (const int bad : {key, MPI_TAG_UB, MPI_KEYVAL_INVALID})
    EXPECT_EQ(class_of(MPI_Type_set_attr(type, bad, nullptr)), MPI_ERR_KEYVAL);
  MPI_Comm_free_keyval(&key);
  MPI_Type_free(&type);
}

TEST_F(Groups, KnowTheCallersRankAndTranslateOthers) {
  MPI_Group world = MPI_GROUP_NULL, reversed = MPI_GROUP_NULL, none = MPI_GROUP_NULL;
  int size = 0, rank = 0, reversed_rank = 0;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Group_size(world, &size);
  int backwards[][3] = {{size - 1, 0, -1}};
  MPI_Group_range_incl(world, 1, backwards, &reversed);
  MPI_Group_rank(reversed, &reversed_rank);
  EXPECT_EQ(reversed_rank, size - 1 - rank);

  const int ranks[] = {0, MPI_PROC_NULL};
  std::vector<int> translated(2);
  MPI_Group_translate_ranks(reversed, 2, ranks, world, translated.data());
  EXPECT_EQ(translated, (std::vector{size - 1, MPI_PROC_NULL}));
  EXPECT_EQ(class_of(MPI_Group_incl(world, 1, &size, &none)), MPI_ERR_RANK);

  MPI_Group_difference(world, reversed, &none);
  EXPECT_EQ(none, MPI_GROUP_EMPTY);
  for (MPI_Group* group : {&none, &reversed, &world}) {
    EXPECT_EQ(MPI_Group_free(group), MPI_SUCCESS);
    EXPECT_EQ(*group, MPI_GROUP_NULL);
  }
}

}  // namespace
