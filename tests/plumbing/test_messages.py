import copy
import json
import pickle

import pytest

from fangji.plumbing.errors import UserError, mendable
from fangji.plumbing.messages import Message, translate

NESTED = Message("In its method: {why}", why=Message("{herb} is forbidden in pregnancy.", herb="{麝香}"))


def test_a_message_is_its_english():
    assert (
        json.loads(json.dumps(NESTED)) == translate("en", NESTED) == "In its method: {麝香} is forbidden in pregnancy."
    )


@pytest.mark.parametrize(
    "carry", [str, copy.deepcopy, lambda text: pickle.loads(pickle.dumps(text)), lambda text: mendable(UserError(text))]
)
def test_a_message_keeps_its_parts_on_the_way_to_a_page(carry):
    assert translate("zh", carry(NESTED)) == "其制法或用法中：{麝香}为孕妇禁用。"


def test_a_plain_value_is_never_translated():
    assert translate("zh", "In its method: {why}", why="Save") == "其制法或用法中：Save"


def test_what_the_catalogues_lack_stays_english():
    assert translate("zh", Message("A new {warning}.")) == "A new {warning}."
    assert translate("zh", Message("A new {what}.", what=Message("Save"))) == "A new 保存."
