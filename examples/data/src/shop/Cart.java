package shop;

import java.util.ArrayList;
import java.util.List;

class Cart {
    final List<Item> items = new ArrayList<>();
}
