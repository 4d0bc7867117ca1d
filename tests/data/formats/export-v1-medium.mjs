// A Mexican Train rival, exported by mexitrain 1.0.0. The code is under the MIT licence.
// It exports chooseMove(view), rankMoves(view), networkInputs(view) and RIVAL.

export const RIVAL = {"export_version": 1, "architecture": "move_scorer", "activation": "relu", "features": ["legal", "on_own", "on_mexican", "on_rival", "knocks", "closes_train", "is_double", "uncovered_double", "pips_shed", "keeps_chain", "chain_loss", "chain_tiles", "chain_pips", "chain_turns", "spare_tiles", "spare_pips", "spares_that_fit", "stranded_doubles", "far_unseen"], "observation": null, "rules": {"players": 4, "max_pip": 12, "hand_size": null, "rounds": null, "double_blank_50": false, "knock": false, "opening_chain": false, "strict_doubles": false}, "checksum": "2e867921b454cab2d06a144b5464dd5f2a80081064292bcbdfd96847b4bfc696"};

const PLANNER_FEATURES = ["legal", "on_own", "on_mexican", "on_rival", "knocks", "closes_train", "is_double", "uncovered_double", "pips_shed", "keeps_chain", "chain_loss", "chain_tiles", "chain_pips", "chain_turns", "spare_tiles", "spare_pips", "spares_that_fit", "stranded_doubles", "far_unseen", "leader_tiles"];

// Each layer's weights, an output's row after another, and its biases.
const LAYERS = [
  [
    "0wVrQEYsQb9TkKi+qN5hPqDuv8AGdoQ/jkYjvYyjgT4zhQM+rtFavkhlhT4zYDa+eEQHPiVEJL+Cb4K+OxjWvUhPZr4gYE68y/VrPzDpE0DvmGK/+AGIv/tyeb8o0pbAdHrzvnzvmr47FrQ/YVudPIaHJr+r7MI+V16/vkHCxT5zDtI8z7otvvncxL3evQK8/AarPoxPIL4c71pAbVGqvPhiiD7qtVy+150gQCUdQL75b/q+y5N7P4s96767yXm8kQsLPmaDdz2cSgq/xUmOviVNwr0Qpp+95wijPo0coj4N5ks+L7afwIrhJz7xINs+MH0lvVICG0Cb/IY/v/2EP0cJvr87o5S9WDSDPjIhxb3eap6+0+CVvjhiXD+kmJy+oCMKPr8aorxFHP+9bfoNPnlhWkDyfb8+zS02PZiPxD6xXVnABCxTv3hlkz6aTYe/KrXJPs2Bk76IvgK/SMYdP+Ry977yE74+2nqiPo4DIr9Nf7W96Yi+veurB7/z5WHA73+KPsGDfj7jvFW+InEZwJB/QT+l28W+xrllPyKMVD778GW/bBsOv7qPCj+vN92+bpUvPj2Shj1Yl28+B8yBPvwS4T6dd+q+qYEKP4MIhj+jH30/UmSJPx/IicDUPn6+jk5FvyrBhz7jQYc+BPnHvi5Lbj6pUou+KPPMvt8/LrwNmSi+a07BPhQ94L7pe5I9Lrf7PjE4pkBos48/2mJcP2sbhT+ti64/sLmIv8M81b7Id7W/yRphvjzQ7r7KL4I+7tYkPDc5i74qU/g8ubaPvqHDsz57eYE+ByKzvfJkzz6kOi+/HiR2v7pemr+f0JW/b17FwJk3Qb9KUxs/gJyNvuwcKL+j+m0930q1Piu6qj6t5NC+uR//vacUyL0Qn34+RvqpvmSg271DGZe+hatOQOGc6j7R82U/l+hwP9CtekBoLHg/1vdHPh2mxr82Zuw+YiJ2PdJGi77ylay91Hh8PpGK+rkx4DY/u+Fmv/Wanr66MHO+02rMvvdlL0DSaf++WD9Bvq2eGL4Xp19A1q7UvfIHwD6/fT8+Ra8cP+GXC767IGy+Nxfivs9pSz8wxCe+bolbPvoYpb7W1Aq+7d5kvpg2rb2ml2NABBj+vZL8qz5idAW/kQZCQL1ppD/uI20/L4g8vGF2Tr66ypY+Ws1EPt88w74lzWM/qWYuv84/Or/dGlE+I83Vvre7o74tTBo/zmK9QPI8lD5KRnG9aCStvuGbdUD4iIq+8tEavn+M0j3s88S+e9TYPsKDsD5szrG+2jirvq7e5j6m0cA+LsZTvkxMWr6vWem8WpvPvqFGl8DDTYK+NBtyP6ZbRj9/JaLA9fJaPovtKT8lZIG/DsHUvSoPVz/F+gQ/RCjjvWoNuL5wfV0/iTbHPhVsSb9q2o4+C2Q0vvV5Nb8MyIFAf38Sv5iHCL7PKe6+AhTxvUZ5gD5y/uo8yaSlPy6X4r4XpwC/BaCDvX6O3b0zD1O+fFOpPUy2w75cGwY/PS9oPvbs6T2eCQW9jdd0wOeMx75WcQE/MdjTvDLp1T4Wpz4/V0ILv6LDBT85XPc+A5zyPSQJtr68/NU9YsC6PQ6M/L3nWYS+xVjsvTpshDvSSQu+/jUivmS3Pr9fkjK/X3REv7QeA74A9Gi/Yw3BPgCZxTzsYoC+4L8yv8Jinr42uLY+nh5qvwTjIb6JMVY/ub66PSEPfD7QaXm+HT7jOPK+ub1zPxPAkF7jPWnJHT0xYa6+T9C5P2t5NL7N/km+llx2Pups3T7sUQY/2pDCvlQCBD/ZM9m90iupvt5L1r46Chc+TGJmvddd4b7ntqu+E/+7wBwTDD/44g2+E9B9vkCBG8Aa1tO+89p6v+cqIb+JtZU+/hm/u96IkjyhCSe/QdCzPrGg0z4n3Bo/NZX/vR6/KD6psuq9rQoKvxYM2cB3A0U/LMBgPsOitD6jjzG/5M6av+pAvr1U5Bc/Mx9LvsgjKr9PKlg+MCHavd0+mL7xHE4+GHs1vdZxRL6dctY+ocHgPf+iKT6Q28u/PBUev78rED4I3Su+FpGwwEe8PD84Shc+SCH7Pq26zb4XNMm+98A6PmaqwD4ufAS9h0VEv1gRgD7jjC6+ZTL2PRAwVj3XchA/FPaMQBWxwTwthhk/ltELPfcqhcBg5AE/qGIpv3I6mL855J08ZKYvP9v2Ab6/qhS+vRJtPoQOjT7iKRC/lHYFPvf0pz0C2fO+Y6bSPp/8l8AH2Au/F0oavvww7j6ExLg/7wrLPzgNmz7MdNw8+zKwPb1cUb5tgpe+JR7RPiKu4TtdyYa+Vk0jvhG1er0a4w271t0Rv854rD7FImE/3jnjPu5HOT+IBkK+ifaLQJeJl7+xW0Q/A0xPv2looT5RcU293qtDPRJkOL6TcT6/zSwlP7pbLb6Igf89Qu+YvoG48z1/plU+Y4FFwEjgNb/kfSA+cH8HvxLIyz964ze/I0ArP+Ir4b6Jpug90bM5Pmrz077PsSk+gCMHvN8+1L5ze0C+BOjXvhdssz7olgY+3k7sPm7qvECTFLK+gWfoPkPtMT6CQjzAAtJuP3jdM7/O0ow+gUH7PjXDFz+Orm6+8Xs9v6RTUD+2gMw+v7xNPmtorb3iI329CdD1PYRDEb+9nV0/pCEQPj0Lrz3MZ6e++sq+wIqmkTzISae+MgXivynVI79gmQK/7/0+PQMzir4+EB290gQYvzyWXT4BJ6u81uLavpUeyT0A1L++VB6lQPVYxb7GWaS/vYmiv2rmvcComJi/mjjvPuxADsBgwhq/HepvO9YjoD2Zpcy+f4Mtv1k80z7dKyC9i0gEvg6jOL65noQ9wl2DPjZsQkDURyW9o+bTvjfBE79XS9k/R50ivkMkd7/Nb+4/uIgpPhZILb/OP7W8hbnZvv2Iwr7qGcw+BRMwv57QQD/oRSe+p/L6Pf02zT1P90jAYERDPoH3or3USRi+wBFFP7qDcz/fkdg9tRjMv55+sr18HBW9vI+RvhHLEj1x/oO+sJnzPhwc2z0LjQu/ISymvv1tFb6vnB0+I5GuQI0vcL8Ag6+/Ahm0v3hMnMCvNIu+MyabPi6Opr+LG/g7/xWFvufZ4z4Cnz2+i7cRv5FV6T7ltEo+gA0Nvyq4jb74Xmc+A6rLPclttEC2EG8+xe1YP/lkND/F7vg+nXqkPmR/ZD/G68S+YhjavSkfzD7O0jc+R+cGP37OyL7GBR8/CKyNPuySEb9jms++8YEyPlulyT4=",
    "zyRlwOKc8r7IIi7APpeVQISeNMAClHlA3DLGvzrztcBdX0ZAVzVjwL0lGsDgNUjAGe2pwFX7kkAJ0C3ANSGFQA8UIUCD00BAwOWyQKf45kBs5N4/ZK+TwG4EpkD+OKu/9n9gQLG90MAFwpg/1gg+wOow/L8ZR21AyrZvwPVn48A="
  ],
  [
    "5EUNPtgo+D2a0I4+QCTGPeuydT1YxdU9UVwuPQdstD4hEBY8nNc3vhAVLL7ko7k9gQl5OnsJAjy27x48DlBbvnZ4zz0MmXA9QeURPeowaz5eeu66cYmPPVUuQD0ilB49BJWOPYRWF74eCKI+fTKyPekBBryxcUi+l6uHPuxN8LyG0CG+aOTTO1mA7LwFVh89BJLnvUOtHr6Xumo9tlkYvpBFrz1fzOw9QMwZvsgK371nqBk8bypBvnfnnzz0fs+9Ew23vfN1OL74Uik9EW3IvRoIN77G+b29lpr7vXvBU75IMyk9RVdTvfAo4T2I4pY92mMVvutA4b05GLu9YZKmPQMnLT7+Qvg9MG2HPk8Llj3NvIw8vmSeveBSGj5x7h8+j3WXPjErXb58zhO+dpplPdaH7z2z0jk+5k0wPjrjNb7LIKc+jSwRvde4qz2ZQaw8mCmGPpRgID164hM+CqmoPYf0q73rxMK9DDOyPr9Coj7v1Qk+0kQVvrsmnD5sca09HuhcPnLjgbt+gig+bHH5vdc9eb4Z9gS+byBEPlEDNT6/b9a8dfNuPZ+fED4aQTU+YpRFPoWxmT1SY1g+bYQoPUVIYD6y1XK+HhWqu4+Fcj5qwYM+P4KxPL99Ob2oRmE9ilxnvuUoWr5MnXU+uKSKvZKQbD28RD69EBGwPCsKIT6FGxQ+fQOFPsSmbjziHpI8puwFvnLhHD4ZwrE+oNndPe07XD5UrA++lv6CvZ+NED0jto09ZksbPk0y6D3L32C9K0lQPahzQL6fJb29FKY5PTCQnj6wJ8S8waI0vcNKGj5wN9i84DYHPS0ArT7MdW4+iVuOPp+QXr0aD0g+uRLYvLE0ST7497Y+SJ9xPk9Xnz0N5Eu+AYDGO/DtYj5iwqg+pQ3Yu/LJZr7T3Vq91PupvYccRj5ZWe09CouDPV/Knr34BKQ+48IjPKCr3T3OkTM+VPyaPiguUj3TWAk6nmIXPmrFAr4umzi+eG8LPhqjED5cPn480fzZvUxZhT70qMU9NLWQPeoWEb6K0Dg9jQ0mPWu0lz6OHM29Lj0/vXB1GD0CUxc+ItlaPUYNMb1/+/Y9Xr8HPuiIFb1E3kK+chkrPoQxEL6SnYs+nUUqvmoi6r3Xxwi+GL0yPnJKWDsFFYw9q0NZvUSFQLzYH9e9gTDCvaEv9z1Rfgw+TVa2vRdVdz6ei9g9dpKQPlNuwj2aR0W+cjSevFypHD4wHOI7XKlMPiL0Qj5rXMi9FzyQvDQakT1oAuA8t0k0Ph8NBz3SIkS+lUQIPtz8VL6bkuM9+iibPiMsoD4QawK+gThKPqNsoz7Wuxq9DZSbvHCqjj4/JqY+Jk2APrnkmT0r9wc+Ba7nvP5Vrj1j+qg+f5fhPen2Z72kRnS+fINYPemt4D19QY09fV+VPvKSa76UI2e9YWNkPUARV7xpyV0+eOqoPVR1JbwDp5U+PyBuPbb1pj2s6p4+WfqiPsxkgb3/TKM95gq3Pffper0ISxW8UrEdPGmbjj5wuSk+fcMTvibwdT6kT/09ol1EPsUinj7K+xo+8aFyvrcPEr6MWRo+ys6MPY6Xbj7kZUc+F5A0vvUwnL2LFNY9RdqnPEsFWT4Q64E+orotvbmcrz6y5CW+eZ6hveMaID6y39g9ufBBvUauCj42oHw9CyCxvROYUj0UdW08tgz9PWHYmz5az708epRsPuwbFrya+ew80CCGvoCMbL6oxlC8fK+nPl6Fej4GPEO93VNbvnUMQD6ZEgo+fOmNPtSEFz7x9Qq+kbenPXfvoLyKQ0o9MiDavdZ66D0F2vs9grxZvew5a70up30+JcMiPpDYOj4GE4k9fJMpPoYNNL7OhTk+ZeGCvo9i4DtTP+e9gzWhPj+6iz5AgUY6Rcu1PEy1Bz6m5II9uVm/vUj56T3wVII+CS/jPXUfMb4dWR29IEByPBmZHD5MpkQ+M9JgPo/HIr7hnho+w4YVvlfjij4eWK8+F4CwPqTXiz2CkkI9GukxPsBoXrzzLFC+MagzPm+IhTx8Fq+8r2l9PAFOCD4AbUO905LcPK2wIr5Ao8O8tTMvPcAM77yjL9g9Xw5RvhIsaL4Vxxg+yMVQPiawaD5PAsc9HlXJvX45Pj5FcxO+S7x+Pkximb5mt50+h5+CvVnQArpl4gE9tZ2VPuNPhj6xJ+E914ooPtmtRD6Bfju+bPcuvv12oz3o9yU+qabDvUdWHT48iwY+qtFsvifwa76lupU+8Y5lPvIhSj53kYu+wRUkviB86b1aSjA+7CQcPurCGD0Xziy+gmg/Pmaj0z0aPb4+ewmEvq0KHT502Jm9vhyXvsGf372S/KY+A2sAPv6Kxj1l0a0+5YRwPolXtjwNDPs91WihPccwND6bphy+8SeHPPXysj0Ij58+UsxpPm1/cz3kXEG+cB28vavWnD736xs+MqKMvOjhsL1wQg29rqjqPZI/UD4gTzk+e6wAveorwr13Ebc9FhKVOumLFT7cTYM+RymoPsZbTDvf0E69GJdPPtAALb5nIjy9wMAXPkd3qz78W8s6xz9AvrtCFD5Zdu89O2+UPdurrLwouKk9v2hYPrFs6D3Ufr09m5x5vq8MF75K8Li9/1KBPqYFjT7ZA5c+6jEUvhRFgz50PA2+6/5YPlPC57tu4ZE+xIuDPCs0kr3wR42+/GeNPib1lj5UBJ49CT9bPnFpKT6wm3K+luBYvaYdgb1C9b65byKTvkJwLT7uOfy8grUEvrYRlbzATXA97V2nPnBD6T1nPv69DVU9vq5IrL3Qeo0+m6GdPmT5fz3WyNi8RDWvPvpVjr1R/ZE+wuCLvlfX1DwsWYU9StBcvq0vZT2gdiE+vwtIPuYpAzz9J4Y+XzjDPs0HrL3VJES9Q6sMvtEYrz5DGF89c1t1PmOaND7ho2g+JaBMPq2pbT2NdzQ9bGNePZKukj6D13w+pU5DPgVhE77EeIC559ozPv6Fez6DnZs8exukPSUiZr3hGVY+cPTNPc2+GT4f6zk+f8dRPlATUL5buta8YpjLPTahLb6933u+58h7PnbmWz4Fc728+82rvYo8iz6FBB8+0/ymPpRO8T3tcW4+d5ggvmgUr70RcjW9AJQWPsc6kT6rn5I+8rQlvnzner2h1as9tMe9PZ2BWz0xdoo+7hRuPYAhrT5dZ0y+NXMpPhmF9j09Ww0+pLLOvWkc2j1PG7c9fbx8vfeOA75Jbns+UscgPdsgsz18ub+9ETCePg80ID6G4Do9KoC4PbCJkT7kBiG7E8WdPGldob1rbYg+vhCbPnPvqj1/YAi+kShmPRL71D150DE+WR+4PbDT2zwHc4C+Au29PkE7Gr76zjc+ip2nPldhrT0MSa28115pPfjAhj0DZ4K8p1GkPH9SoD0N1ZQ9LgTiOzYK7b09Dpg+m751vXiJqz1kWNu9w16cOxVuEj6ST38+THg0PpmvH7qWHQ2+rwzjPCh2Uz7Ztos+uFVCPmYXOT48Cy4+bs6OuyemvT5OKpi+KixNPoEoZj47OH6+AKWWvUSxGz6ovHg+KpIaPpZOYD6FU48+ralPvsBclj0Q9PG9ToyMPtiDCr6bQwA8E4WEPeujwLymX8a8DWkePrMLIj4fCGU+HdlCvehzqL4qtHm9NhBHPqJJEz7WFqU+oL/sPKeKiz5SjQi+4TJcPU/wMb4KW489ckIoPVccB74vYT2++h2aPswKVT3zbW0+e8B1PoKXRj70dYe+K9utPaG9BL4dXZs+Ej5PvrLI+D2Lf8m9UidZvvS3F742cwo+v88vPhf2GD6eTh69A3F7vpVASL2E9RQ+5LKkPlB99j0kIRO+kiGGPqDCGD2Ksn4+kKoCvuGWnD7SLCe9HXf/vAKQiz0t97Y9RyCBPjR/Nj4QQq8+t6EHPgk1Sr4cvpI77s8rvg+LFj6jMmg96y6fPou+Vz6RUFu9RbkNPZ2NiD62eIU+86jhPUPAHb6imt+9UkWtPLnMTT2sl4U9GFiYPhF0Uz5CRyo9jnmzvI4OCz5zAC6+qqqqPtl+AL6gMKK9sPY5vvyoqz3fDgE+4wDDPdKCDz4c/OE9SDkovr2Aj70RUvW90riMPSgrqD3SbD49Ub0TvvbVa72+kt06j+eMPg4XJrxMXcy9mr2LvuQoj77SHy69/6SLPlfhiT4LV8G69RxLPUcI+Dxhgry8+/aMPjJXG76aRYI+pqUlPdxGR72IdaG9q56VPuY/JD4qY8K8RlmaPlZ9RD5oINo81ljSvcBUtz3+NUg6QwblvVevHz1gbRg+tdMSvQZDHT5lqpy9A374vRAhLT4XbRu+uct7vMEETr7KJjs9ZfCxPVXCLD7AfAA+RXFAvUfORLw2cyw+rU4aPFQ7gTwxEIe9gkiAviC8pbyGyKk9cJwaPrAULj5dAuW8MBOpPVGOy71OcHK9BljGPKpbobwA+TG+8mHDvPhLIz6izra98XnoPQBY4DucHC0+sgMSPderPL4qExa+RPLevLYcoD4y15Y+BajhvLeNlT3Q9Ak+AeyDvYH34T0d3mW+SdeFPr+z9j1gRwq90GRsvcJycD4ziE0+OzpvPWiwHj4Hq449fdqnvQaMFr3cDhG9dziVPV8LeL3+NvA8kEuFO2zY/b20rt+9EFF3PtuDbz5RDxU+6DcXvokOyb3GcC6+3/yCPqRHiD6o+5I9o7HfPfnKoj68gjG9qIbzPfJ/073lxSA+d1APvihi671F8jm+xhSYPtN/JD6/+g4+Gy+TPvkrwj1Z5Py8t3BgvR9VBr7e0mg9KcsrvtnbFj6arUE9GTUTvcIBiz3aPls+h3xoPh0KUj7vJQW+8ZVqvjhazL24UJw+z8DHOuLf+DwF5x4+maN/PleqLb6sRpw+ZptMvq8FUz7ltDu9+KkcvgXEBr0oYqE+ls6HPj5fXr3wu6I7MTlNPk2kc72Gc9E9YOJSvoGKDT7+Twq9hdqePcG7+T0jUju+CeU/vhCwQT0pxig+D0/gu0yV5b2ig2W83HrluSJLDz7Me6U+a8eJPsOnDT5Q3g8+xeaTu96q0T0IliK+LKO1PgNhXj2TBqy+hwvkvBqrlD6oXZA+cmi0PU4eWz5M93U+a2NUvvVcl7x/u7E9nK4nPlihJ7z116g8ZEIZvaK4B74/Yfa9eBd/Pn+Vhz4OH1a9fV3IPM1ffzuysti9u4IePhWXoD4bcnC8HeAYvdLXPT2Cgxs+oAt8PiDUor1HHpQ+J71nvIU8qL66Zqa9TCYCPlKcRT5IL/M9NhucPQVjvz3hC3i8CnqmPKWdcL2O5Sg+rAfcvWqiAryCEoa6O0LhvRriTb63xhk+/5QCPtbmeD6c05K+2N8JPezQh73Yo4I+X4+APuXQ6D30FIy913j7PUD+vr14AmE+1ZlMvTvwPT4U5bu9jp3SvE+JgD3zlgY+fz6FPqpNQT0biGU+Aj6LPfX2Xr50XNQ8POBVvi20aT5wXWk8PbifPQ==",
    "eO8jPqZ2TLzCpKA99gKhPQmXXT7oz6c+sNahOetwPz5yYEq7JVLjPQdkBj4JSeY9vT6KPjVemT7YBbc9OpcSPrYC8D0n9yw+WVdzPjIWqD4TjtE76P1yPouOWT0dxAs8v6STPiUZy7y0DJQ9OKUYPkGy1z31gt68dsSsPIEBez0="
  ],
  [
    "izE5vpaHBbxVIT6+roQWvvPMSb6LgTe+5eQ7Phk5Rr7phjm+LSg0vuDdRz7AJEa+74xEPgS7Rz6VDUW+CPg5PoiJWT75vi+++BRMvqqSMb4pJVA+4V5DPnQnQz42VkE+CcIzPukbwz1OHVo+T1spPqGlTz6FPjw+HZMzPiuENz4=",
    "aYcAPQ=="
  ]
];

// What the features need of the rules. Mirrors core/{table,legal,scoring,evidence}.py.
//
// A set of tiles is an array of bit masks: bit `b` of `tiles[a]` says that it has a-b.
// A move is "draw", "pass", "knock" or a play, `{ train, near, far }`.

const MAX_PLAYERS = 8;
const MAX_NUMBERS = 19;
const MEXICAN = MAX_PLAYERS;
const NO_TRAIN = -1;
const DOUBLE_BLANK_PENALTY = 50;
const PHASES = ["turn", "drawn", "chain", "knock", "over"];
const MOVES_THAT_ARE_NOT_PLAYS = ["draw", "pass", "knock"];

const range = (count) => Array.from({ length: count }, (_, index) => index);
const sum = (values) => values.reduce((total, value) => total + value, 0);

const has = (mask, bit) => ((mask >> bit) & 1) === 1;
const highestBit = (mask) => 31 - Math.clz32(mask);
const countBits = (mask) => bitsOf(mask).length;

/** The positions of a mask's set bits, lowest first. */
function bitsOf(mask) {
  const bits = [];
  for (; mask; mask &= mask - 1) bits.push(highestBit(mask & -mask));
  return bits;
}

function addTile(tiles, a, b) {
  tiles[a] |= 1 << b;
  tiles[b] |= 1 << a;
}

function removeTile(tiles, a, b) {
  tiles[a] &= ~(1 << b);
  tiles[b] &= ~(1 << a);
}

/** Each tile of a set once, as `[high, low]`, lightest first. */
const tilesIn = (tiles) =>
  tiles.flatMap((mask, high) => bitsOf(mask & ((2 << high) - 1)).map((low) => [high, low]));

const isPlay = (move) => typeof move !== "string";
const allNumbers = (table) => (2 << table.maxPip) - 1;
const setSize = (table) => ((table.maxPip + 1) * (table.maxPip + 2)) / 2;
const engineOf = (table) => table.maxPip - table.round;
const seatAfter = (table, places) => (table.seat + places) % table.players;
const inOpeningChain = (table) => table.openingChain && table.turn < table.players;
const mayHold = (table, seat, number) => Math.min(table.mayHold[seat][number], table.handSizes[seat]);

/** The mover's rivals, in playing order. */
const rivalsOf = (table) => range(table.players - 1).map((index) => seatAfter(table, index + 1));

/** The trains as the mover sees them: its own, each rival's, then the Mexican. */
const trainsBySlot = (table) => [table.seat, ...rivalsOf(table), MEXICAN];

const tileScore = (table, a, b) => (table.doubleBlank50 && a + b === 0 ? DOUBLE_BLANK_PENALTY : a + b);
const handScore = (table, hand) => sum(tilesIn(hand).map(([a, b]) => tileScore(table, a, b)));

/** One bit for each train that a seat may play on in an ordinary turn. */
const trainsFor = (seat, markers, pending) =>
  pending !== NO_TRAIN ? 1 << pending : (1 << seat) | (1 << MEXICAN) | markers;

function usableTrains(table) {
  if (table.phase === "knock") return 0;
  if (table.phase === "chain") return 1 << table.seat;
  return trainsFor(table.seat, table.markers, table.pending);
}

/** One bit for each number that is the open end of one of these trains. */
const openNumbers = (ends, trains) =>
  bitsOf(trains).reduce((numbers, train) => numbers | (1 << ends[train]), 0);

const holdsAny = (hand, numbers) => bitsOf(numbers).some((number) => hand[number] !== 0);
const isDeadDouble = (table, number) => (table.played[number] | (1 << number)) === allNumbers(table);
const needsCover = (table, near, far) => near === far && (table.strictDoubles || !isDeadDouble(table, near));

/** The mover's legal moves, in the order of their action numbers. */
function legalMoves(table, hand) {
  const usable = usableTrains(table);
  const plays = trainsBySlot(table)
    .filter((train) => has(usable, train))
    .flatMap((train) =>
      bitsOf(hand[table.ends[train]]).map((far) => ({ train, near: table.ends[train], far })),
    );
  if (table.phase === "knock") return ["pass", "knock"];
  if (table.phase === "chain") return [...plays, "pass"];
  if (plays.length) return plays;
  return [table.phase === "turn" && table.boneyard ? "draw" : "pass"];
}

const trainName = (train) => (train === MEXICAN ? "m" : train);
const moveName = (move) => (isPlay(move) ? `${move.near}-${move.far}@${trainName(move.train)}` : move);

// The fields of a view and their types. Mirrors the models in game/{rules,view_document}.py.
// A reader takes a value and the name of its field, and returns the value or throws.

const VIEW_VERSION = 1;
const MAX_TILES = (MAX_NUMBERS * (MAX_NUMBERS + 1)) / 2;
const TILE_TEXT = /^\s*[[(]?\s*(\d{1,2})\s*[-|:,/\u2010-\u2015\u2212]\s*(\d{1,2})\s*[\])]?\s*$/;
const LONGEST_TEXT = 100;

function demand(condition, field, cause) {
  if (!condition) throw new Error(field ? `view: ${field}: ${cause}` : `view: ${cause}`);
}

function shown(value) {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value !== null && typeof value === "object") return "an object";
  return (typeof value === "string" ? JSON.stringify(value) : String(value)).slice(0, 60);
}

const plainName = (name) =>
  typeof name === "string"
    ? name
        .trim()
        .toLowerCase()
        .replace(/[\s_-]+/g, "_")
    : name;

const withDefault = (fallback, read) => (value, field) => read(value === undefined ? fallback : value, field);
const optional = (read) => (value, field) =>
  value === undefined || value === null ? null : read(value, field);

const integer = (low, high) => (value, field) => {
  const fits = Number.isInteger(value) && low <= value && value <= high;
  demand(fits, field, `should be a whole number from ${low} to ${high}, not ${shown(value)}`);
  return value;
};

const oneOf = (choices) => (value, field) => {
  demand(
    choices.includes(plainName(value)),
    field,
    `should be one of ${choices.join(", ")}, not ${shown(value)}`,
  );
  return plainName(value);
};

const listOf = (longest, read) => (value, field) => {
  demand(
    Array.isArray(value) && value.length <= longest,
    field,
    `should be a list of at most ${longest}, not ${shown(value)}`,
  );
  return Array.from(value, (item, index) => read(item, `${field}[${index}]`));
};

const record = (readers) => (value, field) => {
  const isRecord = value !== null && typeof value === "object" && !Array.isArray(value);
  demand(isRecord, field, `should be an object, not ${shown(value)}`);
  const known = Object.keys(readers);
  const given = new Map();
  for (const [key, item] of Object.entries(value)) {
    const name = plainName(key);
    demand(known.includes(name), field, `unknown key ${shown(key)}. Choose from: ${known.join(", ")}`);
    demand(!given.has(name), field, `the key '${name}' is given twice. Keep one`);
    given.set(name, item);
  }
  return Object.fromEntries(
    known.map((name) => [name, readers[name](given.get(name), field ? `${field}.${name}` : name)]),
  );
};

function readTile(value, field) {
  const isText = typeof value === "string" && value.length < LONGEST_TEXT;
  const numbers = isText ? TILE_TEXT.exec(value)?.slice(1).map(Number) : value;
  demand(
    Array.isArray(numbers) && numbers.length === 2,
    field,
    `${shown(value)} is not a tile. Write one as "12-5"`,
  );
  return Array.from(numbers, (number) => readPip(number, field));
}

function readTrain(value, field) {
  const name = plainName(value);
  if (name === "m" || name === "mexican") return MEXICAN;
  const seat = range(MAX_PLAYERS).find((number) => name === number || name === String(number));
  demand(seat !== undefined, field, `${shown(value)} is not a train. Give a seat number or "m"`);
  return seat;
}

function readVersion(value, field) {
  demand(
    !(value > VIEW_VERSION),
    field,
    `this rival reads views up to version ${VIEW_VERSION}. Export it again`,
  );
  return integer(1, VIEW_VERSION)(value, field);
}

const readSwitch = withDefault(false, oneOf([true, false]));
const readSeat = integer(0, MAX_PLAYERS - 1);
const readPip = integer(0, MAX_NUMBERS - 1);
const readHandSize = integer(0, 126);
const readTileCount = integer(0, MAX_TILES);
const readTiles = listOf(MAX_TILES, readTile);
const perSeat = (read) => listOf(MAX_PLAYERS, read);
const perNumber = (read) => listOf(MAX_NUMBERS, read);

const readRules = record({
  players: withDefault(4, integer(2, MAX_PLAYERS)),
  max_pip: withDefault(12, oneOf([6, 9, 12, 15, 18])),
  hand_size: optional(integer(1, MAX_TILES)),
  rounds: optional(integer(1, MAX_NUMBERS)),
  double_blank_50: readSwitch,
  knock: readSwitch,
  opening_chain: readSwitch,
  strict_doubles: readSwitch,
});

const readEvidence = record({
  may_hold: optional(perSeat(perNumber(readHandSize))),
  declined: optional(perSeat(perNumber(readPip))),
  own_streak: optional(perSeat(readTileCount)),
  draws: optional(perSeat(readTileCount)),
});

const readDocument = record({
  version: withDefault(VIEW_VERSION, readVersion),
  rules: withDefault({}, readRules),
  seat: readSeat,
  to_move: optional(readSeat),
  phase: withDefault("turn", oneOf(PHASES)),
  round: readPip,
  rounds_left: optional(readPip),
  turn: optional(integer(0, 10000)),
  hand: readTiles,
  trains: perSeat(readTiles),
  mexican: withDefault([], readTiles),
  open_trains: withDefault([], perSeat(readSeat)),
  pending_double: optional(readTrain),
  hand_sizes: perSeat(readHandSize),
  boneyard: optional(readTileCount),
  totals: optional(perSeat(integer(0, 100000))),
  evidence: withDefault({}, readEvidence),
});

// From a view to a table and a hand. Mirrors game/view_document.py, for the seat to move alone.

function readView(data) {
  const view = readDocument(data, "");
  const table = newTable(view.rules);
  checkSeats(view, table);
  demand(view.phase !== "over", "phase", "the game is over, so there is no move to choose");
  const mover = view.to_move ?? view.seat;
  demand(mover === view.seat, "to_move", `it is seat ${mover}'s turn. Pass that seat's view`);
  table.seat = view.seat;
  table.phase = view.phase;
  setRound(view, table);
  const hand = layTrains(view, table);
  setCounts(view, table);
  setPending(view, table);
  setEvidence(view.evidence, table);
  table.turn = view.turn ?? guessTurn(table);
  checkCouldBeReal(view.evidence, table, hand);
  return { table, hand };
}

function newTable(rules) {
  const { players, max_pip: maxPip } = rules;
  const usualSizes = { 6: [5], 9: [10, 7, 5] }[maxPip] ?? [15, 12, 10];
  const table = {
    players,
    maxPip,
    handSize: rules.hand_size ?? usualSizes[Math.max(players - 3, 0) >> 1],
    rounds: rules.rounds ?? maxPip + 1,
    doubleBlank50: rules.double_blank_50,
    knock: rules.knock,
    openingChain: rules.opening_chain,
    strictDoubles: rules.strict_doubles,
  };
  const most = Math.floor((setSize(table) - 1) / players);
  demand(
    table.handSize <= most,
    "rules",
    `give a hand_size from 1 to ${most} for ${players} players with this set`,
  );
  demand(table.rounds <= maxPip + 1, "rules", `a double-${maxPip} set has at most ${maxPip + 1} rounds`);
  return table;
}

function checkSeats(view, { players }) {
  const lists = { trains: view.trains, hand_sizes: view.hand_sizes, totals: view.totals };
  for (const [name, values] of Object.entries(view.evidence)) lists[`evidence.${name}`] = values;
  for (const [name, values] of Object.entries(lists)) {
    demand(
      values === null || values.length === players,
      name,
      `has ${values?.length} entries for ${players} players`,
    );
  }
  const pending = view.pending_double === MEXICAN ? null : view.pending_double;
  const seats = {
    seat: [view.seat],
    to_move: [view.to_move],
    open_trains: view.open_trains,
    pending_double: [pending],
  };
  for (const [name, values] of Object.entries(seats)) {
    for (const seat of values) {
      demand(
        seat === null || seat < players,
        name,
        `there is no seat ${seat}: seats run from 0 to ${players - 1}`,
      );
    }
  }
  demand(new Set(view.open_trains).size === view.open_trains.length, "open_trains", "lists a seat twice");
}

function setRound(view, table) {
  const last = table.rounds - 1;
  demand(view.round <= last, "round", `rounds run from 0 to ${last} under these rules`);
  table.round = view.round;
  table.roundsLeft = view.rounds_left ?? last - view.round;
  demand(
    table.round + table.roundsLeft <= last,
    "rounds_left",
    `at most ${last - view.round} rounds can follow`,
  );
  table.totals = view.totals ?? Array(table.players).fill(0);
}

const trainsOf = (view) => [
  ...view.trains.map((tiles, train) => ({ train, tiles, name: `trains[${train}]` })),
  { train: MEXICAN, tiles: view.mexican, name: "mexican" },
];

/** Lay the trains on the table, and return the hand. */
function layTrains(view, table) {
  const engine = engineOf(table);
  const hand = Array(table.maxPip + 1).fill(0);
  table.played = hand.slice();
  addTile(table.played, engine, engine);
  const places = new Map([[`${engine}-${engine}`, "the hub"]]);
  for (const { name, tiles } of [...trainsOf(view), { name: "hand", tiles: view.hand }]) {
    for (const [a, b] of tiles) {
      const same = `${Math.max(a, b)}-${Math.min(a, b)}`;
      demand(Math.max(a, b) <= table.maxPip, name, `${a}-${b} is not in a double-${table.maxPip} set`);
      demand(!places.has(same), name, `${a}-${b} appears twice: it is also in ${places.get(same)}`);
      places.set(same, name);
      addTile(name === "hand" ? hand : table.played, a, b);
    }
  }
  table.ends = Array(MEXICAN + 1).fill(engine);
  table.lengths = Array(MEXICAN + 1).fill(0);
  table.endInDoubles = [];
  for (const { train, name, tiles } of trainsOf(view)) {
    for (const [a, b] of tiles) {
      const end = table.ends[train];
      demand(a === end || b === end, name, `${a}-${b} does not match the open end, which is ${end} there`);
      table.ends[train] = a + b - end;
    }
    table.lengths[train] = tiles.length;
    if (tiles.slice(-1).some(([a, b]) => a === b)) table.endInDoubles.push(train);
  }
  table.markers = sum(view.open_trains.map((seat) => 1 << seat));
  return hand;
}

function setCounts(view, table) {
  const sizes = view.hand_sizes;
  const held = view.hand.length;
  demand(
    sizes[view.seat] === held,
    "hand_sizes",
    `gives seat ${view.seat} ${sizes[view.seat]} tiles, but hand lists ${held}`,
  );
  demand(!sizes.includes(0), "hand_sizes", "a seat with no tiles has ended the round");
  const rest = setSize(table) - 1 - sum(table.lengths) - sum(sizes);
  demand(rest >= 0, "hand_sizes", `the hands and the table have ${-rest} more tiles than the set`);
  demand(
    (view.boneyard ?? rest) === rest,
    "boneyard",
    `the other counts leave ${rest} tiles, not ${view.boneyard}`,
  );
  table.handSizes = sizes;
  table.boneyard = rest;
}

function setPending(view, table) {
  const live = table.endInDoubles.filter((train) => needsCover(table, table.ends[train], table.ends[train]));
  const names = live.map(trainName).join(" and ");
  demand(live.length < 2, "trains", `trains ${names} each end in an uncovered double, and only one can`);
  table.pending = live[0] ?? NO_TRAIN;
  const actual = live.length ? `the uncovered double is on train ${names}` : "no train ends in a live double";
  demand((view.pending_double ?? table.pending) === table.pending, "pending_double", actual);
}

function setEvidence(evidence, table) {
  const seats = range(table.players);
  const numbers = table.maxPip + 1;
  table.mayHold = evidence.may_hold ?? table.handSizes.map((held) => Array(numbers).fill(held));
  table.declined = seats.map((seat) =>
    (evidence.declined?.[seat] ?? []).reduce((mask, n) => mask | (1 << n), 0),
  );
  for (const seat of seats) {
    demand(
      table.mayHold[seat].length === numbers,
      `evidence.may_hold[${seat}]`,
      `needs ${numbers} entries, one for each number`,
    );
    demand(
      table.declined[seat] <= allNumbers(table),
      `evidence.declined[${seat}]`,
      "has a number beyond the set",
    );
  }
  table.ownStreak = evidence.own_streak ?? seats.map(() => 0);
  // A marker shows a draw, as far as there were tiles to draw.
  const drew = bitsOf(table.markers).slice(0, Math.max(tilesTaken(table), 0));
  table.draws = evidence.draws ?? seats.map((seat) => Number(drew.includes(seat)));
}

/** A later lap of the table, unless nothing shows that the mover's first turn is behind it. */
function guessTurn(table) {
  const place = firstTurnOf(table, table.seat);
  const later = seatsThatMoved(table).some((seat) => firstTurnOf(table, seat) > place);
  const own = table.lengths[table.seat] > 0 || has(table.markers, table.seat);
  return place + ((later || own) && table.phase !== "chain" ? table.players : 0);
}

// What every real view satisfies, beyond having well-formed trains. Mirrors game/view_checks.py.

const firstTurnOf = (table, seat) => (seat + table.players - (table.round % table.players)) % table.players;

/** How many tiles have left the boneyard. */
const tilesTaken = (table) => setSize(table) - 1 - table.players * table.handSize - table.boneyard;

/** The seats that have visibly had a turn in this round. */
const seatsThatMoved = (table) =>
  range(table.players).filter(
    (seat) => table.lengths[seat] > 0 || has(table.markers, seat) || table.handSizes[seat] !== table.handSize,
  );

function checkCouldBeReal(evidence, table, hand) {
  checkCounts(table);
  checkPhase(table, hand);
  checkTurn(table);
  if (evidence.may_hold) checkMayHold(table, hand);
  if (evidence.own_streak) checkStreaks(table);
  if (evidence.draws) checkDraws(table);
}

function checkCounts(table) {
  const taken = tilesTaken(table);
  const dealt = `each seat was dealt ${table.handSize} tiles`;
  const fix = "Check the counts and the trains, or set hand_size in the rules";
  demand(
    taken >= 0,
    "hand_sizes",
    `${dealt}, but the hands and the trains have ${-taken} fewer in all. ${fix}`,
  );
  const gained = sum(table.handSizes.map((held) => Math.max(held - table.handSize, 0)));
  demand(
    gained <= taken,
    "hand_sizes",
    `${dealt}, so these hands need ${gained} from the boneyard, which has lost ${taken}. ${fix}`,
  );
  demand(
    countBits(table.markers) <= taken || !table.boneyard,
    "open_trains",
    `a train opens only after a draw, and the boneyard has lost ${taken} tiles. ${fix}`,
  );
  const pips = setSize(table) * table.maxPip + (table.doubleBlank50 ? DOUBLE_BLANK_PENALTY : 0);
  demand(
    sum(table.totals) <= table.round * pips,
    "totals",
    `${table.round} finished rounds cannot score so much`,
  );
}

function checkPhase(table, hand) {
  const { seat, pending, markers } = table;
  demand(
    [NO_TRAIN, MEXICAN, seat].includes(pending) || has(markers, pending),
    "open_trains",
    `seat ${pending} cannot leave an uncovered double on its train without a marker. Add it`,
  );
  if (table.phase === "drawn") {
    demand(tilesTaken(table) > 0, "phase", "'drawn' needs a tile to have left the boneyard");
    const fitting = new Set(
      legalMoves(table, hand)
        .filter(isPlay)
        .map(({ near, far }) => (1 << near) | (1 << far)),
    );
    demand(fitting.size < 2, "phase", "after a draw only the tile just drawn can fit, but several do");
  } else if (table.phase === "knock") {
    demand(
      table.knock && table.handSizes[seat] === 1 && sum(table.lengths) > 0,
      "phase",
      "'knock' needs the knock rule, and a play that left one tile in the mover's hand",
    );
  } else if (table.phase === "chain") {
    const laid = table.lengths[seat] > 0 && !table.endInDoubles.includes(seat);
    demand(
      table.openingChain && laid && pending === NO_TRAIN && !has(markers, seat),
      "phase",
      "'chain' needs the opening_chain rule, and a non-double just laid on the mover's train",
    );
  }
}

function checkTurn(table) {
  const due = (table.round + table.turn) % table.players;
  demand(
    due === table.seat,
    "turn",
    `turn ${table.turn} of this round is seat ${due}'s, not ${table.seat}'s`,
  );
  demand(
    table.turn < table.players || table.phase !== "chain",
    "turn",
    "an opening chain comes only in a first turn",
  );
  for (const seat of seatsThatMoved(table)) {
    demand(firstTurnOf(table, seat) <= table.turn, "turn", `seat ${seat} has moved before its first turn`);
  }
}

function checkDraws(table) {
  const total = sum(table.draws);
  const taken = tilesTaken(table);
  demand(
    total <= taken, // It may be less: a penalty tile is not a draw, and evidence may be partial.
    "evidence.draws",
    `they add up to ${total}, but the boneyard has lost ${taken} tiles`,
  );
}

function checkStreaks(table) {
  table.ownStreak.forEach((streak, seat) => {
    const laid = table.lengths[seat];
    demand(streak <= laid, `evidence.own_streak[${seat}]`, `that train has only ${laid} tiles`);
  });
}

function checkMayHold(table, hand) {
  table.mayHold[table.seat].forEach((bound, number) => {
    const count = countBits(hand[number]);
    demand(
      count <= bound,
      `evidence.may_hold[${table.seat}]`,
      `allows ${bound} tiles with a ${number}, but hand has ${count}`,
    );
  });
  const unseen = hand.map((_, number) => unseenWith(table, hand, number));
  for (const seat of range(table.players).filter((other) => other !== table.seat)) {
    const bounds = table.mayHold[seat];
    const held = table.handSizes[seat];
    const allowed = tilesIn(unseen).filter(([a, b]) => bounds[a] && bounds[b]).length;
    demand(
      held <= Math.min(allowed, sum(bounds)),
      `evidence.may_hold[${seat}]`,
      `leaves too few unseen tiles for a hand of ${held}`,
    );
  }
  unseen.map(countBits).forEach((count, number) => {
    const places = placesFor(table, number);
    demand(
      count <= places,
      "evidence.may_hold",
      `leaves ${places} places for the ${count} unseen tiles with a ${number}`,
    );
  });
}

// The search for the best chain that a hand can lay from one open end. Mirrors encoding/chain.py.
// A chain's tile `k` is `numbers[k]`-`numbers[k + 1]`.

const TILE_WORTH = 20;
const PATIENT = 400;
const SEARCH_BUDGET = 2000;

/** A double costs no turn and leaves the end as it was, so it is always laid at the first chance. */
const waysOn = (tiles, number) => (has(tiles[number], number) ? 1 << number : tiles[number]);

function findChain(table, hand, start, perTile, horizon) {
  const tiles = hand.slice();
  const path = [start];
  let best = { value: 0, numbers: [start] };
  let budget = SEARCH_BUDGET;

  function extend(near, value, turn) {
    for (let untried = waysOn(tiles, near); untried && budget;) {
      const far = highestBit(untried);
      untried ^= 1 << far;
      removeTile(tiles, near, far);
      path.push(far);
      budget -= 1;
      const longer = value + (perTile + tileScore(table, near, far)) * Math.max(horizon - turn, 1);
      if (!tiles[far] && longer > best.value) best = { value: longer, numbers: path.slice() };
      extend(far, longer, turn + (near !== far));
      path.pop();
      addTile(tiles, near, far);
    }
  }

  extend(start, 0, 0);
  return measure(table, best);
}

const chainTiles = (chain) => chain.numbers.slice(1).map((far, place) => [chain.numbers[place], far]);

function measure(table, chain) {
  const laid = chainTiles(chain);
  const pips = sum(laid.map(([near, far]) => tileScore(table, near, far)));
  const turns = laid.filter(([near, far], place) => near !== far || place === laid.length - 1).length;
  return { ...chain, tiles: laid.length, pips, turns };
}

const chainWorth = (chain) => TILE_WORTH * chain.tiles + chain.pips;

function findSpares(hand, chain) {
  const spares = hand.slice();
  for (const [near, far] of chainTiles(chain)) removeTile(spares, near, far);
  return spares;
}

// The mover's hand and chain after a move and the cover it commits to. Mirrors encoding/lookahead.py.

function startFrom(table, hand) {
  const { markers, pending } = table;
  return {
    hand: hand.slice(),
    ends: table.ends.slice(),
    markers,
    pending,
    tilesShed: 0,
    pipsShed: 0,
    loss: 0,
  };
}

function planNow(table, hand) {
  const plan = startFrom(table, hand);
  plan.chain = findChain(table, hand, plan.ends[table.seat], TILE_WORTH, PATIENT);
  plan.spares = findSpares(hand, plan.chain);
  return plan;
}

function planAfter(table, now, move) {
  const plan = startFrom(table, now.hand);
  plan.chain = now.chain;
  if (isPlay(move)) {
    const { train, near, far } = move;
    let chainStands = lay(table, now, train, near, far, plan);
    if (needsCover(table, near, far)) {
      if (plan.hand[far]) {
        const cover = bestCover(table, now, train, far, plan.hand);
        chainStands = lay(table, now, train, far, cover, plan) && chainStands;
      } else {
        plan.pending = train;
      }
    }
    if (!chainStands) plan.chain = findChain(table, plan.hand, plan.ends[table.seat], TILE_WORTH, PATIENT);
    const laidAtHome = train === table.seat ? TILE_WORTH * plan.tilesShed + plan.pipsShed : 0;
    plan.loss = chainWorth(now.chain) - chainWorth(plan.chain) - laidAtHome;
  }
  plan.spares = findSpares(plan.hand, plan.chain);
  return plan;
}

/** Take a tile out of the plan, and say whether the old chain is untouched. */
function lay(table, now, train, near, far, plan) {
  removeTile(plan.hand, near, far);
  plan.ends[train] = far;
  plan.pending = NO_TRAIN;
  plan.tilesShed += 1;
  plan.pipsShed += tileScore(table, near, far);
  if (train === table.seat) plan.markers &= ~(1 << train);
  return train !== table.seat && has(now.spares[near], far);
}

/** The far end of the cover that leaves the best chain: elsewhere, the heaviest spare tile will do. */
function bestCover(table, now, train, number, hand) {
  const atHome = train === table.seat;
  const spareCovers = now.spares[number] & hand[number];
  if (spareCovers && !atHome) return highestBit(spareCovers);
  if (atHome && now.chain.tiles > 1) return now.chain.numbers[2];
  let best = 0;
  let bestWorth = -1;
  for (const far of bitsOf(hand[number]).reverse()) {
    removeTile(hand, number, far);
    const worth = chainWorth(findChain(table, hand, now.ends[table.seat], TILE_WORTH, PATIENT));
    addTile(hand, number, far);
    if (worth > bestWorth) [best, bestWorth] = [far, worth];
  }
  return best;
}

// What the mover can estimate about the tiles that it cannot see. Mirrors encoding/beliefs.py.

const SPARES_A_DECLINED_NUMBER = 0.15;
const SPARES_A_NUMBER = 0.5;

/** One bit for the other end of each unseen tile that shows this number. */
const unseenWith = (table, hand, number) => allNumbers(table) & ~(table.played[number] | hand[number]);

/** The mover's rival with the fewest tiles; of several, the one that plays soonest. */
const leadingRival = (table) =>
  rivalsOf(table).reduce((leader, rival) =>
    table.handSizes[rival] < table.handSizes[leader] ? rival : leader,
  );

/** In how many places, in rivals' hands and the boneyard, a tile with this number could lie. */
const placesFor = (table, number) =>
  table.boneyard + sum(rivalsOf(table).map((rival) => mayHold(table, rival, number)));

/** The chance that none of some tiles, spread evenly over `places`, lies in certain of them. */
function chanceOfNone(unseen, places, ofThese) {
  if (unseen > places - ofThese) return ofThese ? 0 : 1;
  let misses = 1;
  let ways = 1;
  for (let placed = 0; placed < unseen; placed++) {
    misses *= places - ofThese - placed;
    ways *= places - placed;
  }
  return misses / ways;
}

function formBeliefs(table, hand) {
  const unseen = hand.map((_, number) => countBits(unseenWith(table, hand, number)));
  const places = hand.map((_, number) => placesFor(table, number));
  const holds = [];
  for (const rival of rivalsOf(table)) {
    holds[rival] = unseen.map(
      (count, number) => 1 - chanceOfNone(count, places[number], mayHold(table, rival, number)),
    );
  }
  return { holds, unseen };
}

/** The chance that a rival holds any of these numbers, taken as independent. */
function holdsOneOf(beliefs, rival, numbers) {
  let lacks = 1;
  for (const number of bitsOf(numbers)) lacks *= 1 - beliefs.holds[rival][number];
  return 1 - lacks;
}

/** A rough chance that a rival would gladly play on any of these numbers. */
function sparesOneOf(table, beliefs, rival, numbers) {
  let lacks = 1;
  for (const number of bitsOf(numbers)) {
    const willing = has(table.declined[rival], number) ? SPARES_A_DECLINED_NUMBER : SPARES_A_NUMBER;
    lacks *= 1 - willing * beliefs.holds[rival][number];
  }
  return 1 - lacks;
}

// Move features about the mover's own hand and chain. Mirrors encoding/hand_features.py.

const HURRIED_TILE_WORTH = 2;
const TURNS_OF_GRACE = 3;

const tileUnit = (table) => 1 / table.maxPip;
const handUnit = (table) => 0.2 / table.maxPip;

/** One bit for each train, other than its own, that the mover may use when no double is pending. */
const sharedTrains = (table, plan) => trainsFor(table.seat, plan.markers, NO_TRAIN) & ~(1 << table.seat);

function writePlannerFeatures(table, now, plan, move, row) {
  const { seat } = table;
  const { chain } = plan;
  row.legal = 1;
  row.knocks = move === "knock";
  if (isPlay(move)) {
    const { train } = move;
    row.on_own = train === seat;
    row.on_mexican = train === MEXICAN;
    row.on_rival = train !== seat && train !== MEXICAN;
    row.closes_train = train === seat && has(table.markers, seat);
    row.is_double = move.near === move.far;
    row.uncovered_double = plan.pending !== NO_TRAIN;
    row.far_unseen = (countBits(unseenWith(table, now.hand, plan.ends[train])) * 2) / table.maxPip;
  }
  row.pips_shed = plan.pipsShed * tileUnit(table);
  row.keeps_chain = plan.loss <= 0;
  row.chain_loss = plan.loss / 64;
  row.chain_tiles = chain.tiles / 5;
  row.chain_pips = chain.pips * handUnit(table);
  row.chain_turns = chain.turns / 5;
  row.spare_tiles = (table.handSizes[seat] - plan.tilesShed - chain.tiles) / 4;
  row.spare_pips = handScore(table, plan.spares) * handUnit(table);
  row.leader_tiles = table.handSizes[leadingRival(table)] / 8;

  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  row.spares_that_fit =
    tilesIn(plan.spares).filter(([a, b]) => has(offered, a) || has(offered, b)).length / 2;
  row.stranded_doubles = plan.spares.filter((spares, number) => spares === 1 << number).length;
}

function writeChainFeatures(table, now, plan, row) {
  const { seat } = table;
  const { chain } = plan;
  const left = table.handSizes[seat] - plan.tilesShed;
  row.goes_out = left === 0;
  row.all_in_chain = left === chain.tiles;
  row.turns_to_go_out = (chain.turns + left - chain.tiles) / 8;

  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  const turnsInTime = table.handSizes[leadingRival(table)] - 1;
  let [turn, first, firstThree, inTime, alsoFit] = [0, 0, 0, 0, 0];
  for (const [near, far] of chainTiles(chain)) {
    const score = tileScore(table, near, far);
    first += turn < 1 ? score : 0;
    firstThree += turn < 3 ? score : 0;
    inTime += turn < turnsInTime ? score : 0;
    alsoFit += has(offered, near) || has(offered, far);
    turn += near !== far;
    row.chain_ends_in_double = near === far;
  }
  row.chain_pips_1 = first * tileUnit(table);
  row.chain_pips_3 = firstThree * handUnit(table);
  row.chain_pips_in_time = inTime * handUnit(table);
  row.chain_fits_shared = alsoFit / 3;

  const held = plan.hand.reduce((numbers, mask) => numbers | mask);
  const spareNumbers = plan.spares.reduce((numbers, mask) => numbers | mask);
  const ownEnd = plan.ends[seat];
  const atTail = unseenWith(table, now.hand, chain.numbers[chain.tiles]);
  const atOwnEnd = unseenWith(table, now.hand, ownEnd);
  row.tail_unseen = (countBits(atTail) * 2) / table.maxPip;
  row.tail_bridges = countBits(atTail & spareNumbers) / 3;
  row.own_end_tiles = countBits(plan.hand[ownEnd]) / 2;
  row.own_end_recovery = countBits(atOwnEnd & held) / Math.max(countBits(atOwnEnd), 1);
  row.can_play_next = holdsAny(plan.hand, offered | (1 << ownEnd));
  row.numbers_held = countBits(held) / (table.maxPip + 1);
  row.spare_numbers = countBits(spareNumbers) / (table.maxPip + 1);
}

function writeSpareFeatures(table, beliefs, plan, row) {
  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  let [doubles, heaviest, heaviestFitting, wait, waitPips, worstWait] = [0, 0, 0, 0, 0, 0];
  for (const [high, low] of tilesIn(plan.spares)) {
    const score = tileScore(table, high, low);
    doubles += high === low;
    heaviest = Math.max(heaviest, score);
    if (has(offered, high) || has(offered, low)) {
      heaviestFitting = Math.max(heaviestFitting, score);
    } else {
      const outlets = beliefs.unseen[high] + (low !== high ? beliefs.unseen[low] : 0);
      const rarity = 4 / (4 + outlets);
      wait += rarity;
      waitPips += rarity * score;
      worstWait = Math.max(worstWait, rarity);
    }
  }
  row.spare_links = sum(plan.spares.map((spares) => Math.max(countBits(spares) - 1, 0))) / 3;
  row.spare_doubles = doubles;
  row.heaviest_spare = heaviest * tileUnit(table);
  row.heaviest_fitting_spare = heaviestFitting * tileUnit(table);
  row.spare_wait = wait;
  row.spare_wait_pips = waitPips * tileUnit(table);
  row.worst_spare_wait = worstWait;

  let best = 0;
  for (const number of bitsOf(offered)) {
    const run = findChain(table, plan.spares, number, TILE_WORTH, PATIENT);
    if (run.value > best) {
      best = run.value;
      row.spare_run_tiles = run.tiles / 3;
      row.spare_run_pips = run.pips * handUnit(table);
    }
  }
}

/** Write all but `hurried_gain`, and return this move's part of it. */
function writeHurryFeatures(table, plan, row) {
  const horizon = table.handSizes[leadingRival(table)] + TURNS_OF_GRACE;
  const chain = findChain(table, plan.hand, plan.ends[table.seat], HURRIED_TILE_WORTH, horizon - 1);
  const weighted = chain.value / horizon;
  row.hurried_pips = weighted * handUnit(table);
  row.hurried_tiles = chain.tiles / 5;
  row.hurried_risk = (handScore(table, plan.hand) - weighted) * handUnit(table);
  return (weighted + plan.pipsShed + HURRIED_TILE_WORTH * plan.tilesShed) * tileUnit(table);
}

// Move features about the rivals and the state of the table. Mirrors encoding/table_features.py.

const NO_SUCH_RIVAL = 16;

/** The features that are the same for every move. */
function writeSituationFeatures(table, hand, beliefs, row) {
  const { seat } = table;
  const rivals = rivalsOf(table);
  const leader = leadingRival(table);
  const following = seatAfter(table, 1);
  const fewestTiles = (counts) =>
    Math.min(NO_SUCH_RIVAL, ...rivals.filter(counts).map((rival) => table.handSizes[rival]));
  const tiles = sum(rivals.map((rival) => table.handSizes[rival]));
  const unseen = tiles + table.boneyard;
  const unseenPips = handScore(
    table,
    hand.map((_, number) => unseenWith(table, hand, number)),
  );

  row.hand_tiles = table.handSizes[seat] / 8;
  row.hand_pips = (handScore(table, hand) * handUnit(table)) / 2;
  row.own_open = has(table.markers, seat);
  row.must_cover = table.pending !== NO_TRAIN;
  row.opening_turn = inOpeningChain(table);
  row.asked_to_knock = table.phase === "knock";
  row.boneyard = table.boneyard / unseen;
  row.boneyard_low = 3 / (3 + table.boneyard);
  row.table_share = 1 - (unseen + table.handSizes[seat]) / setSize(table);
  row.unseen_pips = (unseenPips / unseen) * tileUnit(table);
  row.per_rival = 1 / rivals.length;
  row.set_size = table.maxPip / 12;
  row.knock_rule = table.knock;
  row.strict_rule = table.strictDoubles;
  row.leader_urgency = 1 / table.handSizes[leader];
  row.leader_distance = (rivals.indexOf(leader) + 1) / table.players;
  row.leader_open = has(table.markers, leader);
  row.leader_streak = table.ownStreak[leader] / 4;
  row.leader_draws = table.draws[leader] / 3;
  row.leader_train = table.lengths[leader] / 8;
  row.runner_up_tiles = fewestTiles((rival) => rival !== leader) / 8;
  row.closed_leader_tiles = fewestTiles((rival) => !has(table.markers, rival)) / 8;
  row.unbroken_leader_tiles = fewestTiles((rival) => !table.draws[rival]) / 8;
  row.next_tiles = table.handSizes[following] / 8;
  row.next_open = has(table.markers, following);
  row.rivals_tiles = tiles / rivals.length / 8;
  row.rivals_open = countBits(table.markers & ~(1 << seat)) / rivals.length;
  row.rivals_streak = sum(rivals.map((rival) => table.ownStreak[rival])) / rivals.length / 4;
}

/** The features about the end that a play covers and the one that it leaves. */
function writeEndFeatures(table, beliefs, now, plan, play, row) {
  const { train, near } = play;
  const far = plan.ends[train];
  const leader = leadingRival(table);
  const elsewhere = openNumbers(plan.ends, (plan.markers | (1 << MEXICAN)) & ~(1 << train));
  row.far_double_unseen = has(unseenWith(table, now.hand, far), far);
  row.far_spares = countBits(plan.spares[far]) / 2;
  row.far_chain_tiles = countBits(plan.hand[far] & ~plan.spares[far]) / 2;
  row.far_repeated = has(elsewhere, far);
  row.near_repeated = has(elsewhere, near);
  row.near_unseen = (beliefs.unseen[near] * 2) / table.maxPip;
  row.next_holds_far = beliefs.holds[seatAfter(table, 1)][far];
  row.leader_holds_far = beliefs.holds[leader][far];
  row.dead_double = near === play.far && isDeadDouble(table, near);
  if (train !== table.seat && train !== MEXICAN) {
    row.owner_tiles = table.handSizes[train] / 8;
    row.owner_is_leader = train === leader;
    row.owner_holds_far = beliefs.holds[train][far];
    row.owner_holds_near = beliefs.holds[train][near];
  }

  const uncovered = plan.pending !== NO_TRAIN;
  if (uncovered && table.boneyard) row.draw_covers = beliefs.unseen[far] / Math.max(placesFor(table, far), 1);
  let [holders, nobody, farLeft, nearLeft, stalled] = [0, 1, 1, 1, 0];
  for (const rival of rivalsOf(table)) {
    holders += beliefs.holds[rival][far];
    nobody *= 1 - beliefs.holds[rival][far];
    farLeft *= 1 - sparesOneOf(table, beliefs, rival, 1 << far);
    nearLeft *= 1 - sparesOneOf(table, beliefs, rival, 1 << near);
    if (uncovered) {
      stalled += nobody;
      if (rival === leader) row.leader_stalled = nobody;
    }
  }
  row.rivals_hold_far = holders / (table.players - 1);
  row.nobody_holds_far = nobody;
  row.rivals_spare_far = 1 - farLeft;
  row.rivals_spare_near = 1 - nearLeft;
  row.rivals_stalled = stalled / (table.players - 1);
}

/** The features about what the rivals can do next. */
function writeReplyFeatures(table, beliefs, plan, row) {
  const leader = leadingRival(table);
  let [canPlay, canShed] = [0, 0];
  for (const rival of rivalsOf(table)) {
    const trains = trainsFor(rival, plan.markers, plan.pending);
    const plays = holdsOneOf(beliefs, rival, openNumbers(plan.ends, trains));
    const sheds = sparesOneOf(table, beliefs, rival, openNumbers(plan.ends, trains & ~(1 << rival)));
    canPlay += plays;
    canShed += sheds;
    if (rival === seatAfter(table, 1)) [row.next_can_play, row.next_can_shed] = [plays, sheds];
    if (rival === leader) [row.leader_can_play, row.leader_can_shed] = [plays, sheds];
  }
  row.rivals_can_play = canPlay / (table.players - 1);
  row.rivals_can_shed = canShed / (table.players - 1);

  let allSpoiled = 1;
  for (const train of bitsOf(sharedTrains(table, plan))) {
    const end = plan.ends[train];
    if (plan.spares[end]) {
      let leftAlone = 1;
      for (const rival of rivalsOf(table)) {
        leftAlone *=
          1 - (rival === train ? beliefs.holds[rival][end] : sparesOneOf(table, beliefs, rival, 1 << end));
      }
      allSpoiled *= 1 - leftAlone;
    }
  }
  row.fit_survives = 1 - allSpoiled;
}

// A row of features for each legal move. Mirrors encoding/features.py.
// A row is an object with the features by name; one that was never set is 0.

const FEATURE_LIMIT = 4;

function describeMoves(table, hand, moves) {
  const now = planNow(table, hand);
  const beliefs = formBeliefs(table, hand);
  const situation = {};
  writeSituationFeatures(table, hand, beliefs, situation);

  const hurried = [];
  const rows = moves.map((move) => {
    const row = Object.create(situation);
    const plan = planAfter(table, now, move);
    writePlannerFeatures(table, now, plan, move, row);
    writeChainFeatures(table, now, plan, row);
    writeSpareFeatures(table, beliefs, plan, row);
    writeReplyFeatures(table, beliefs, plan, row);
    if (isPlay(move)) writeEndFeatures(table, beliefs, now, plan, move, row);
    hurried.push(writeHurryFeatures(table, plan, row));
    return row;
  });
  const mostHurried = Math.max(0, ...hurried);
  rows.forEach((row, index) => {
    row.hurried_gain = hurried[index] - mostHurried;
  });
  return rows;
}

/** The named features of a row as numbers, held within the limit. */
const valuesOf = (row, names) =>
  names.map((name) => Math.min(Math.max(row[name] ?? 0, -FEATURE_LIMIT), FEATURE_LIMIT));

// The mover's observation, for a flat MLP. Mirrors encoding/{actions,observation,layout}.py.

const TILES_PER_TOTAL = 50;

const playCount = (table) => (table.players + 1) * (table.maxPip + 1);
const oneHot = (count, hot) => range(count).map((index) => index === hot);

function actionOf(table, move) {
  if (!isPlay(move)) return playCount(table) + MOVES_THAT_ARE_NOT_PLAYS.indexOf(move);
  return trainsBySlot(table).indexOf(move.train) * (table.maxPip + 1) + move.far;
}

/** One flag for each tile of the set, in the order 0-0, 1-0, 1-1, 2-0, ... */
const tileFlags = (tiles) => tiles.flatMap((mask, high) => range(high + 1).map((low) => has(mask, low)));

/** The slices of the basic observation, by name. */
function observeBasic(table, hand) {
  const numbers = table.maxPip + 1;
  const trains = trainsBySlot(table);
  const seats = trains.slice(0, -1);
  const perTile = FEATURE_LIMIT / setSize(table);
  const perPip = 1 / (TILES_PER_TOTAL * table.maxPip);
  const lacks = (rival, number) => 1 - mayHold(table, rival, number) / table.handSizes[rival];
  return {
    hand: tileFlags(hand),
    table: tileFlags(table.played),
    ends: trains.flatMap((train) => oneHot(numbers, table.ends[train])),
    pending: trains.map((train) => train === table.pending),
    markers: seats.map((seat) => has(table.markers, seat)),
    to_move: oneHot(table.players, 0),
    hand_sizes: seats.map((seat) => table.handSizes[seat] * perTile),
    totals: seats.map((seat) => Math.min(table.totals[seat] * perPip, FEATURE_LIMIT)),
    lacks: rivalsOf(table).flatMap((rival) => range(numbers).map((number) => lacks(rival, number))),
    engine: oneHot(numbers, engineOf(table)),
    phase: oneHot(PHASES.length, PHASES.indexOf(table.phase)),
    boneyard: [table.boneyard * perTile],
    rounds_left: [table.roundsLeft / table.maxPip],
    first_turn: [table.turn < table.players],
  };
}

/** Those, and a short row for each action, which is zeros when the action is illegal. */
function observePlanner(table, hand, moves) {
  const now = planNow(table, hand);
  const rows = range(playCount(table) + MOVES_THAT_ARE_NOT_PLAYS.length).map(() => ({}));
  for (const move of moves) {
    writePlannerFeatures(table, now, planAfter(table, now, move), move, rows[actionOf(table, move)]);
  }
  return { ...observeBasic(table, hand), moves: rows.flatMap((row) => valuesOf(row, PLANNER_FEATURES)) };
}

// The rival's network, and what this module exports. Mirrors bots/{network,deciding}.py.

/** Little-endian float32 numbers, from base64. */
function decodeFloats(text) {
  const bytes = new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  return Float32Array.from(range(bytes.byteLength / 4), (index) => bytes.getFloat32(4 * index, true));
}

const network = LAYERS.map((layer) => layer.map(decodeFloats));
const activate = RIVAL.activation === "tanh" ? Math.tanh : (total) => Math.max(total, 0);

function runNetwork(inputs) {
  return network.reduce((values, [weights, biases], layer) => {
    const sums = biases.map((bias, unit) => {
      let total = bias;
      for (let index = 0; index < values.length; index++)
        total += weights[unit * values.length + index] * values[index];
      return total;
    });
    return layer === network.length - 1 ? sums : sums.map(activate);
  }, inputs);
}

function readPosition(view) {
  const { table, hand } = readView(view);
  const moves = legalMoves(table, hand);
  if (RIVAL.architecture === "move_scorer") {
    const rows = describeMoves(table, hand, moves);
    return { table, moves, inputs: rows.map((row) => Float32Array.from(valuesOf(row, RIVAL.features))) };
  }
  const { players, max_pip: maxPip } = RIVAL.rules;
  demand(
    table.players === players && table.maxPip === maxPip,
    "rules",
    `this rival plays only with ${players} players and a double-${maxPip} set`,
  );
  const slices =
    RIVAL.observation === "planner" ? observePlanner(table, hand, moves) : observeBasic(table, hand);
  return { table, moves, inputs: [Float32Array.from(RIVAL.features.flatMap((name) => slices[name]))] };
}

/** Every legal move as `{ move, score }`, best first. The scores are logits. */
export function rankMoves(view) {
  const { table, moves, inputs } = readPosition(view);
  const outputs = inputs.map(runNetwork);
  const scoreOf = (move, index) =>
    RIVAL.architecture === "move_scorer" ? outputs[index][0] : outputs[0][actionOf(table, move)];
  return moves
    .map((move, index) => ({ move: moveName(move), score: scoreOf(move, index) }))
    .sort((a, b) => b.score - a.score);
}

/** The move to make, such as "12-5@0", "5-5@m", "draw", "pass" or "knock". */
export function chooseMove(view) {
  return rankMoves(view)[0].move;
}

/** The rows that the network reads: one for each legal move, or a flat MLP's one observation. */
export function networkInputs(view) {
  return readPosition(view).inputs;
}
