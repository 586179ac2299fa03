package shop;

import java.math.BigDecimal;

record Item(String name, BigDecimal price) {}
